"""Fits the pretrained weights, and reports their accuracy with each mailbox left out of the fit."""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path

from bench.auto_filing import benchmark_auto_filing
from bench.fit import calibration
from bench.fit.ablation import run_ablation
from bench.fit.auto_filing import validate_risk_limit
from bench.fit.episodes import Messages
from bench.fit.output import write_weights
from bench.fit.samples import Samples
from bench.fit.tasks import FolderTask, TagTask, Task
from bench.folders import benchmark_filed_mail
from bench.inbox import benchmark_inbox
from bench.mailboxes import Group, Mailbox, find_groups
from bench.measure import build_table_with_mean, print_table
from swiftfile.model.weights import Weights

type NamedMailboxes = Sequence[tuple[str, Messages]]
"""Pairs of an owner's name and mail. One owner can have a filed and a tagged mailbox."""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./build.sh bench fit", description=__doc__)
    parser.add_argument("filed", type=Path, help="a directory of mailboxes with folders and Trash")
    parser.add_argument(
        "tagged", type=Path, nargs="?", help="mailboxes with tags, to fit the tags' weights too"
    )
    parser.add_argument("--write", action="store_true", help="replace the pretrained weights")
    parser.add_argument(
        "--ablate", action="store_true", help="fit again without each group of features"
    )
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    mailboxes = [mailbox for group in find_groups(arguments.filed) for mailbox in group.filed]
    weights_by_name, samples = fit_folder_weights(Group("left out of the fit", mailboxes))
    if arguments.tagged:
        filed = [(mailbox.name, mailbox.documents) for mailbox in mailboxes]
        tagged = {
            mailbox.name: mailbox.documents
            for group in find_groups(arguments.tagged)
            for mailbox in group.tagged
        }
        weights_by_name["tags"] = fit_tag_weights(filed, tagged)
    if arguments.write:
        for name, weights in weights_by_name.items():
            write_weights(name, weights)
    if arguments.ablate:
        print_table(run_ablation(samples))


def fit_folder_weights(group: Group) -> tuple[dict[str, Weights], list[Samples]]:
    """Return the weights of the folders' network and the calibrator, and the network's samples.

    The calibrator is fitted on the outputs of networks that have not seen the mail, as is the case
    for a user's mail.
    """
    streams = {mailbox.name: mailbox.stream for mailbox in group.mailboxes}
    networks, samples = fit_leave_one_out(FolderTask(), list(streams.items()), list(streams))
    calibration_samples = {
        name: calibration.collect_samples(stream, networks[name])
        for name, stream in streams.items()
    }
    calibrators = {}
    for name in streams:
        others = [each for owner, each in calibration_samples.items() if owner != name]
        calibrators[name] = calibration.fit_calibrator(others)

    def create_filer(mailbox: Mailbox) -> calibration.CustomWeightsFiler:
        return calibration.CustomWeightsFiler(networks[mailbox.name], calibrators[mailbox.name])

    for benchmark in (benchmark_filed_mail, benchmark_inbox, benchmark_auto_filing):
        for table in benchmark(group, 1, create_filer):
            print_table(table)
    for table in validate_risk_limit(group, create_filer):
        print_table(table)
    calibrator = calibration.fit_calibrator(list(calibration_samples.values()))
    return {"folders": FolderTask().fit_weights(samples), "calibrator": calibrator}, samples


def fit_tag_weights(filed: NamedMailboxes, tagged: Mapping[str, Messages]) -> Weights:
    task = TagTask()
    networks, samples = fit_leave_one_out(task, [*filed, *tagged.items()], list(tagged))
    rows = {name: [task.measure_f1(mail, networks[name])] for name, mail in tagged.items()}
    print_table(build_table_with_mean("Tags, left out of the fit, in per cent", {"F1": 1}, rows))
    return task.fit_weights(samples)


def fit_leave_one_out(
    task: Task, mailboxes: NamedMailboxes, owners: Sequence[str]
) -> tuple[dict[str, Weights], list[Samples]]:
    """Return the weights fitted without each of `owners`, and the samples for a fit on all mail.

    Each fit has two passes, because the residual features depend on the weights that collect them.
    """
    all_mail = [messages for _, messages in mailboxes]
    initial_samples = task.collect_samples(all_mail, task.create_initial_weights())
    networks = {}
    for owner in owners:
        indexes = [index for index, (name, _) in enumerate(mailboxes) if name != owner]
        weights = task.fit_weights([initial_samples[index] for index in indexes])
        samples = task.collect_samples([all_mail[index] for index in indexes], weights)
        networks[owner] = task.fit_weights(samples)
    return networks, task.collect_samples(all_mail, task.fit_weights(initial_samples))


main()
