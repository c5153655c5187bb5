"""Seeded random filings, undos and rules on IMAP, Gmail, Exchange and disk, over failing links.

Every result is verified against the servers and the disk. For a long run:
SWIFTFILE_STEPS=2000 SWIFTFILE_SEED=2 ./build.sh test tests/e2e/test_network_random.py -s
"""

import itertools
import os
from contextlib import ExitStack
from random import Random

import pytest
from random_moves.environment import Environment
from random_moves.mail import generate_mail
from random_moves.report import Report
from random_moves.round import Round

from harness.page import ScriptError

OPERATION_COUNT = int(os.environ.get("SWIFTFILE_STEPS", "30"))
SEED = int(os.environ.get("SWIFTFILE_SEED", "1"))
# Each round waits for its slowest move, so a long run has larger rounds, and more mail for them.
SCALE = 1 if OPERATION_COUNT < 500 else 3
# The chance of a cut after each operation. A short run needs a higher one to have a few cuts.
CUT_PROBABILITY = 0.11 if OPERATION_COUNT < 500 else 0.08


@pytest.mark.timeout(600 + OPERATION_COUNT * 5)
def test_random_filings_keep_every_message_and_report_the_truth(launch, dovecot, gmail, exchange):
    report = Report()
    with ExitStack() as exit_stack:
        mail = generate_mail(Random(SEED), messages_per_folder=3 * SCALE)
        environment = Environment(exit_stack, launch, dovecot, gmail, exchange, mail)
        for round_number in itertools.count(1):
            report.log_event(f"round {round_number} of seed {SEED}")
            round_seed = f"{SEED} {round_number}"
            # A rule can wait 20 s for a download that a cut has dropped. A default run has no time
            # for that in each round.
            has_arrivals = round_number == 1 or "SWIFTFILE_STEPS" in os.environ
            try:
                current_round = Round(environment, report, round_seed, CUT_PROBABILITY)
                current_round.run(7 * SCALE, arrival_count=4 * SCALE if has_arrivals else 0)
            except (ScriptError, TimeoutError) as error:
                report.add_violation("round aborted", error=error)
                # Thunderbird may be frozen, and would then not quit.
                environment.thunderbird.kill()
                environment.restart_thunderbird()
            report.log_counts()
            if report.operation_count >= OPERATION_COUNT:
                break

    counts = report.counts
    assert not report.violations, "\n".join(report.violations)
    assert counts["cuts"] >= max(1, OPERATION_COUNT // 25)
    assert counts["confirmed undos"] and counts["messages displayed"]
    assert counts["second client actions"]
    assert counts["filed by a rule"] and counts["left by rules"]
    # A request that Thunderbird drops takes a restart, and fails the moves queued behind it.
    assert counts["restarts"] <= 1 + counts["cuts"] // 15
    failure_count = counts["refused"] + counts["unconfirmed"]
    assert failure_count <= 1 + counts["cuts"] // 4 + 6 * counts["restarts"]
    extra_copy_keys = ["duplicateKept", "copyInTrash", "duplicated by retransmission"]
    assert sum(counts[key] for key in extra_copy_keys) <= 1 + counts["cuts"] // 5
