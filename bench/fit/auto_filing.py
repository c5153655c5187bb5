"""Validates the risk limit of `model/auto_filing.py` by leave-one-mailbox-out selection."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from bench.auto_filing import format_results, sum_results
from bench.fit.calibration import CustomWeightsFiler
from bench.mailboxes import Group, Mailbox
from swiftfile.evaluate.auto_filing import AutoFilingResults, replay_auto_filing
from swiftfile.evaluate.tables import Table

RISK_LIMITS = (0.006, 0.008, 0.010, 0.011, 0.012, 0.013, 0.014, 0.016, 0.020)
MIN_PRECISION = 99.0

type _ResultsByLimit = Mapping[float, AutoFilingResults]


def validate_risk_limit(
    group: Group, create_filer: Callable[[Mailbox], CustomWeightsFiler]
) -> Iterator[Table]:
    """Yield the results of each limit, and of the limit that the other mailboxes select."""
    runs = {mailbox.name: _run_each_limit(mailbox, create_filer) for mailbox in group.mailboxes}
    columns = ["limit", "precision", "coverage", "mistakes"]
    rows = [
        [f"{limit:.3f}", *format_results(sum_results(run[limit] for run in runs.values()))]
        for limit in RISK_LIMITS
    ]
    yield Table(f"Auto-filing, {group.name}: by risk limit", columns, rows)

    rows = []
    selected_results = []
    for name, run in runs.items():
        limit = _select_limit([other for owner, other in runs.items() if owner != name])
        selected_results.append(run[limit])
        rows.append([name, f"{limit:.3f}", *format_results(run[limit])])
    rows.append(["**together**", "", *format_results(sum_results(selected_results))])
    title = f"Auto-filing, {group.name}: with the risk limit that the other mailboxes select"
    yield Table(title, ["mailbox", *columns], rows)


def _run_each_limit(
    mailbox: Mailbox, create_filer: Callable[[Mailbox], CustomWeightsFiler]
) -> _ResultsByLimit:
    results = {}
    for limit in RISK_LIMITS:
        filer = create_filer(mailbox)
        filer.get_model().auto_file_policy.max_risk = limit
        results[limit] = replay_auto_filing(filer, mailbox.stream)
    return results


def _select_limit(runs: Sequence[_ResultsByLimit]) -> float:
    """Return the highest limit up to which the pooled precision of `runs` is MIN_PRECISION."""
    selected = RISK_LIMITS[0]
    for limit in RISK_LIMITS:
        precision = sum_results(run[limit] for run in runs).precision
        if precision is not None and precision < MIN_PRECISION:
            break
        selected = limit
    return selected
