"""Renders the results as one self-contained HTML page, with no scripts or external resources."""

from collections.abc import Mapping, Sequence
from html import escape
from importlib.resources import files
from string import Template

from swiftfile.evaluate import tables
from swiftfile.evaluate.charts import Point, convert_to_points, render_bar_chart, render_line_chart
from swiftfile.evaluate.folders import RANKER_LABELS, Confusion, FolderResults
from swiftfile.evaluate.percentages import Percentage
from swiftfile.evaluate.tags import ONLINE, POLICY_LABELS, TagResults

_PERCENT_RANGE = (0, 100)


def render_folder_report(results: FolderResults, mailbox_name: str) -> str:
    default, aim = results.rankers["default"], results.rankers["aim"]
    static_series = {}
    learning_curves = {}
    for name, ranker in results.rankers.items():
        static_series[RANKER_LABELS[name]] = convert_to_points(list(ranker.static.values()))
        learning_curves[RANKER_LABELS[name]] = ranker.curves.cumulative
    moving_average_curves = {"SwiftFile": default.curves.moving_average}
    periodic_curves = {
        "SwiftFile": default.curves.cumulative,
        "AIM alone": aim.curves.cumulative,
        "SwiftFile, periodic": default.curves.periodic_cumulative,
        "AIM alone, periodic": aim.curves.periodic_cumulative,
    }
    sections = [
        _render_table(
            tables.build_overview_table(results.replay, results.inbox, results.auto_filing)
        ),
        _render_confusion_section(default.confusions),
        _render_table(tables.build_accuracy_table(results)),
        _render_section(
            "Accuracy by buttons",
            "A random 70% of the mail is learned and the rest is predicted; mean of ten runs.",
            render_line_chart(static_series, "buttons", "right, %", y_range=_PERCENT_RANGE),
        ),
        _render_section(
            "Learning curve",
            "Accuracy over all messages so far, starting with no folders.",
            _render_accuracy_chart(learning_curves),
        ),
        _render_section(
            "Moving average",
            "The half-life is ten messages. Each stroke on the axis marks a new folder.",
            _render_accuracy_chart(moving_average_curves, x_markers=results.folder_creations),
        ),
        _render_table(tables.build_moving_average_table(results)),
        _render_section(
            "Periodic against incremental learning",
            "Accuracy over all messages so far. Periodic learning catches up after thirty.",
            _render_accuracy_chart(periodic_curves),
        ),
        _render_note(
            "The experiments follow Richard Segal and Jeffrey Kephart, “Incremental Learning in "
            f"SwiftFile”. Seed {results.seed}."
        ),
    ]
    return _render_page(f"Folder suggestions for {mailbox_name}", results.summary, sections)


def render_tag_report(results: TagResults, mailbox_name: str) -> str:
    mistake_series = {
        POLICY_LABELS[name]: convert_to_points(results.policies[name].cumulative_mistakes)
        for name in ("ifwsif", "sif", ONLINE, "ifwosif", "noif")
    }
    summary = (
        f"{tables.format_tag_summary(results)} The mail and its tags are real. The reader who "
        "corrects and confirms them is simulated, "
        f"and checks the tags of {results.target_ef:.0%} of the messages."
    )
    sections = [
        _render_table(tables.build_policy_table(results)),
        _render_section(
            "Cumulative mistakes",
            "NoIF learns from corrections alone. SIF also trusts a message's other tags after a "
            "correction, IFwoSIF trusts all tags after enough events, and IFwSIF does both. Online "
            "is told the true tags of every message.",
            render_line_chart(mistake_series, "messages", "mistakes"),
        ),
        _render_table(tables.build_example_table(results)),
        _render_section(
            "Threshold sweep",
            "A message's tags are confirmed once its event count exceeds the threshold.",
            _render_sweep_chart(results),
        ),
        _render_table(tables.build_sweep_table(results)),
        _render_note(
            "The experiments follow Mohammad Sorower, Michael Slater and Thomas Dietterich, "
            f"“Improving Automated Email Tagging with Implicit Feedback”. Seed {results.seed}."
        ),
    ]
    return _render_page(f"Tag predictions for {mailbox_name}", summary, sections)


def _render_accuracy_chart(
    curves: Mapping[str, Sequence[Percentage]], x_markers: Sequence[int] = ()
) -> str:
    series = {label: convert_to_points(curve) for label, curve in curves.items()}
    y_label = "right with three buttons, %"
    return render_line_chart(
        series, "messages", y_label, y_range=_PERCENT_RANGE, x_markers=x_markers
    )


def _render_confusion_section(confusions: Sequence[Confusion]) -> str:
    title = "Folders most often confused"
    if not confusions:
        return _render_section(title, "There were none.", chart_html="")
    rows = [(confusion.folder, confusion.suggested, confusion.count) for confusion in confusions]
    chart_html = render_bar_chart(("Filed in", "First button", "Messages"), rows)
    return _render_section(title, "Where the first button was wrong in the replay.", chart_html)


def _render_sweep_chart(results: TagResults) -> str:
    series: dict[str, list[Point]] = {
        "IFwSIF": [(point.threshold, point.mistakes) for point in results.sweep]
    }
    # These policies ignore the threshold, so they are horizontal reference lines.
    for name in ("sif", ONLINE):
        mistake_count = results.policies[name].mistakes
        series[POLICY_LABELS[name]] = [(point.threshold, mistake_count) for point in results.sweep]
    y_values = [y for points in series.values() for _, y in points]
    y_range = (min(y_values), max(y_values))
    return render_line_chart(series, "threshold", "mistakes", y_range=y_range)


def _render_page(title: str, summary: str, sections: Sequence[str]) -> str:
    resources = files("swiftfile.evaluate")
    template = Template((resources / "report.html").read_text("utf-8"))
    return template.substitute(
        title=escape(title),
        style=(resources / "report.css").read_text("utf-8"),
        summary=escape(summary),
        sections="\n".join(sections),
    )


def _render_section(title: str, note: str, chart_html: str) -> str:
    return f"<h2>{escape(title)}</h2>{_render_note(note)}{chart_html}"


def _render_note(text: str) -> str:
    return f'<p class="note">{escape(text)}</p>' if text else ""


def _render_table(table: tables.Table) -> str:
    rows = [_render_row(table.header, "th")]
    rows += [_render_row(row, "td") for row in table.rows]
    return f"<h2>{escape(table.title)}</h2><table>{''.join(rows)}</table>{_render_note(table.note)}"


def _render_row(cells: Sequence[str], tag_name: str) -> str:
    cells_html = "".join(f"<{tag_name}>{escape(cell)}</{tag_name}>" for cell in cells)
    return f"<tr>{cells_html}</tr>"
