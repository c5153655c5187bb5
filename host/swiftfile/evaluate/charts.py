"""Renders line charts as inline SVG and bar charts as HTML tables."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from importlib.resources import files
from math import ceil

Point = tuple[float, float]

_MAX_POINTS = 1400
"""About two points for each pixel of the chart's width."""
_MAX_POINTS_WITH_DOTS = 12
_MAX_BAR_WIDTH_PERCENT = 75


def convert_to_points(values: Sequence[float | None]) -> list[Point]:
    """Return (1-based index, value) for each value that is not None."""
    return [(x, y) for x, y in enumerate(values, 1) if y is not None]


def render_line_chart(
    series: Mapping[str, Sequence[Point]],
    x_label: str,
    y_label: str,
    *,
    y_range: tuple[float, float] | None = None,
    x_markers: Sequence[float] = (),
) -> str:
    """Return HTML with one line for each of `series`, and a tick at each of `x_markers`."""
    import pygal
    from pygal.etree import etree

    if not any(series.values()):
        return '<p class="note">There is too little mail for this plot.</p>'
    if y_range is None:
        y_range = (0, max(y for points in series.values() for _, y in points))
    y_min, y_max = y_range
    chart = pygal.XY(
        width=720,
        height=300,
        margin=8,
        range=(y_min, max(y_max, y_min + 1)),
        order_min=0,
        max_scale=10,
        x_title=x_label,
        y_title=y_label,
        value_formatter="{:,.0f}".format,
        x_value_formatter="{:,.0f}".format,
        show_legend=False,
        style=pygal.style.Style(label_font_size=13, major_label_font_size=13, title_font_size=13),
    )
    for name, points in series.items():
        show_dots = len(points) <= _MAX_POINTS_WITH_DOTS
        chart.add(name, list(_downsample_points(points)), show_dots=show_dots, dots_size=3.5)
    if x_markers:
        marker_top = y_min + (y_max - y_min) / 20
        marker_points: list[tuple[float | None, float | None]] = []
        for x in x_markers:
            marker_points += [(x, y_min), (x, marker_top), (None, None)]  # None ends a segment.
        chart.add("marks", marker_points, show_dots=False, allow_interruptions=True)

    svg = chart.render_tree()
    svg.attrib.update({"role": "img", "aria-label": f"{y_label} against {x_label}"})
    # Remove pygal's title, style sheet and script. The report has its own style and no scripts.
    for tag_name in ("title", "defs"):
        svg.remove(svg.find(tag_name))
    # The id is random, and reports must be reproducible.
    del svg.attrib["id"]
    svg_markup: str = etree.tostring(svg, encoding="unicode")
    return _render_style() + _render_legend(list(series)) + svg_markup


def render_bar_chart(header: Sequence[str], rows: Sequence[tuple[str, str, int]]) -> str:
    """Return an HTML table of (name, name, count) rows, with each count drawn as a bar."""
    max_count = max((count for _, _, count in rows), default=1)
    header_cells = "".join(f"<th>{escape(heading)}</th>" for heading in header)
    body_rows = []
    for first_name, second_name, count in rows:
        width_percent = _MAX_BAR_WIDTH_PERCENT * count / max_count
        body_rows.append(
            f"<tr><td><bdi>{escape(first_name)}</bdi></td><td><bdi>{escape(second_name)}</bdi></td>"
            f'<td><span class="bar color-0" style="width:{width_percent:.0f}%"></span>'
            f"{count:,}</td></tr>"
        )
    table = f'<table class="bars"><tr>{header_cells}</tr>{"".join(body_rows)}</table>'
    return _render_style() + table


def _render_style() -> str:
    style_sheet = (files("swiftfile.evaluate") / "charts.css").read_text("utf-8")
    return f"<style>{style_sheet}</style>"


def _render_legend(names: Sequence[str]) -> str:
    items = [f'<li class="color-{index}">{escape(name)}</li>' for index, name in enumerate(names)]
    return f'<ul class="legend">{"".join(items)}</ul>'


def _downsample_points(points: Sequence[Point]) -> Iterator[Point]:
    """Yield the minimum and maximum of each bucket of `points`, which preserves all peaks."""
    bucket_size = max(ceil(2 * len(points) / _MAX_POINTS), 1)
    for start in range(0, len(points), bucket_size):
        sorted_by_y = sorted(points[start : start + bucket_size], key=lambda point: point[1])
        yield from sorted({sorted_by_y[0], sorted_by_y[-1]})
