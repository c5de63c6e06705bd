"""The harness must refuse wrong results, and judge targets the right way round."""

import sys
import tempfile
import unittest
from pathlib import Path

from .contenders import Contender
from .jobs import Program, Setting
from .model import MILLISECONDS, PER_SECOND, AtMost, Row, Table, Times
from .results import RowResult, Runs
from .runner import Runner

JOB = Program("count", workers=1, size=7, quick_size=7)


def runs_of(script: str, listed: str = "count") -> Runs:
    """Two runs of a contender that lists one workload, and runs `script` for it."""
    source = f"import sys\nif len(sys.argv) == 1: print('{listed}')\nelse: {script}"
    runner = Runner([Contender("whorl", [sys.executable, "-c", source])], rounds=2)
    table = Table("table", "Table", (), (Row("row", "Row", JOB, MILLISECONDS),))
    with tempfile.TemporaryDirectory() as folder:
        [outcome] = runner.run([table], Setting(Path(folder), Path(), quick=False))
    return outcome.rows[0].runs["whorl"]


def judged(measure, *targets, **seconds) -> RowResult:
    runs = {name: Runs([{"result": 1, "seconds": each}]) for name, each in seconds.items()}
    return RowResult(Row("row", "Row", JOB, measure, targets), runs)


class Results(unittest.TestCase):
    def test_a_right_result_gives_a_sample_for_each_round(self):
        runs = runs_of("print('result=7 seconds=2e-3')")
        self.assertEqual([metrics["seconds"] for metrics in runs.metrics], [0.002, 0.002])

    def test_a_wrong_result_fails(self):
        runs = runs_of("print('result=6 seconds=1')")
        self.assertEqual((runs.failed, runs.problem), (True, "the result is 6, not 7"))

    def test_a_crash_after_a_right_result_fails_with_its_message(self):
        runs = runs_of("print('result=7 seconds=1'); sys.exit('out of order')")
        self.assertTrue(runs.failed)
        self.assertIn("out of order", runs.problem)

    def test_a_missing_workload_is_skipped_by_name(self):
        runs = runs_of("pass", listed="other")
        self.assertEqual((runs.failed, runs.problem), (False, "it has no workload `count`"))


class Targets(unittest.TestCase):
    def test_times_and_rates_are_judged_against_the_best_peer(self):
        for measure in MILLISECONDS, PER_SECOND:
            result = judged(measure, Times(4), whorl=1, go=8, tokio=2, ring=0.5)
            self.assertEqual((result.lead, result.ratio, result.verdict), (2, 0.5, "missed"))

    def test_the_hardest_target_decides(self):
        result = judged(MILLISECONDS, Times(2, "go"), AtMost(1000), whorl=1, go=8)
        self.assertEqual((result.ratio, result.verdict), (1, "met"))

    def test_a_target_whose_peer_did_not_run_is_not_called_met(self):
        result = judged(MILLISECONDS, Times(1.3, "libfork"), Times(1), whorl=1, tbb=5)
        self.assertEqual(result.verdict, "met in part")

    def test_a_limit_of_zero_is_met_by_zero_alone(self):
        self.assertEqual(judged(MILLISECONDS, AtMost(0), whorl=0).verdict, "met")
        self.assertEqual(judged(MILLISECONDS, AtMost(0), whorl=1e-9).verdict, "missed")
