"""The harness must refuse wrong results, and judge targets the right way round."""

import sys
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path

from .contenders import ROOT, Contender
from .jobs import Program, Setting
from .model import MILLISECONDS, PER_SECOND, AtMost, Row, Table, Times
from .process import Failure
from .results import RowResult, Runs, TableResult
from .runner import Runner
from .store import Store
from .tables import TABLES
from .variants import TENFOLD

JOB = Program("count", workers=1, size=7, quick_size=7)
ROW = Row("row", "Row", JOB, MILLISECONDS)


def scripted(name: str, script: str, listed: str = "count") -> Contender:
    """It lists these workloads, and runs `script` for each."""
    source = f"import sys\nif len(sys.argv) == 1: print('{listed}')\nelse: {script}"
    return Contender(name, [sys.executable, "-S", "-c", source])


def table_of(*rows: Row) -> Table:
    return Table("table", "Table", ("go",), rows, (TENFOLD,))


def results_of(runner: Runner, *rows: Row) -> list[RowResult]:
    with tempfile.TemporaryDirectory() as folder:
        [outcome] = runner.run([table_of(*rows)], Setting(Path(folder), Path(), quick=False))
    return outcome.rows


def runs_of(script: str) -> Runs:
    runner = Runner([scripted("whorl", script)], rounds=2)
    return results_of(runner, ROW)[0].runs["whorl"]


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

    def test_a_missing_workload_is_skipped_in_a_peer_and_a_failure_in_whorl(self):
        runner = Runner([scripted(name, "pass", listed="other") for name in ("whorl", "go")], 1)
        runs = results_of(runner, ROW)[0].runs
        self.assertEqual((runs["whorl"].failed, runs["go"].failed), (True, False))
        self.assertEqual(runs["go"].problem, "it has no workload `count`")


class Rows(unittest.TestCase):
    def test_another_way_of_writing_is_set_beside_the_same_runs_of_the_peers(self):
        script = "print('result=7 seconds=' + {'count': '4', 'ready': '1'}[sys.argv[1]])"
        runner = Runner([scripted(name, script, "count ready") for name in ("whorl", "go")], 1)
        other = replace(ROW, name="other", own_job=replace(JOB, workload="ready"))
        plain, ready = results_of(runner, ROW, other)
        self.assertEqual((plain.lead, ready.lead), (1, 4))
        self.assertIs(plain.runs["go"], ready.runs["go"])

    def test_a_second_build_runs_only_in_the_rows_for_clang(self):
        seconds = {"whorl": 2, "whorl:clang": 1, "guest": 6, "guest:clang": 5}
        *ours, guest, second = (scripted(n, f"print('result=7 seconds={s}')") for n, s in seconds.items())
        rows = ROW, replace(ROW, name="clang", with_clang=True)
        results = results_of(Runner(ours, 1, [guest, second]), *rows)
        self.assertEqual([(r.lead, r.best_peer) for r in results], [(3, "guest"), (5, "guest")])

    def test_growth_is_that_of_one_item_and_a_variant_is_no_peer(self):
        squared = scripted("whorl", "n = int(sys.argv[3]); print(f'result={n} seconds={n * n}')")
        [result] = results_of(Runner([squared], 1, variants=[TENFOLD]), ROW)
        self.assertEqual((result.growth(TENFOLD.name), result.lead), (10, None))

    def test_every_workload_is_defined(self):
        definitions = (ROOT / "benchmarks/README.md").read_text(encoding="utf-8")
        workloads = {(row.own_job or row.job).workload for table in TABLES for row in table.rows}
        undefined = [w for w in workloads if f"`{w.removesuffix('_skewed')}`" not in definitions]
        self.assertEqual(undefined, [])


class Storing(unittest.TestCase):
    TABLE = table_of(ROW, replace(ROW, name="other"))

    def add(self, store: Store, index: int, **seconds):
        result = RowResult(self.TABLE.rows[index], judged(MILLISECONDS, **seconds).runs)
        store.add(TableResult(self.TABLE, [result]))

    def test_a_row_that_is_run_again_is_replaced_whole_and_the_others_stay(self):
        store = Store()
        self.add(store, 0, whorl=1, go=2, tokio=1)
        self.add(store, 1, whorl=1, go=3)
        store = Store.from_json(store.as_json())
        self.add(store, 0, whorl=1, go=5)
        self.assertEqual([result.lead for result in store.outcomes([self.TABLE])[0].rows], [5, 3])

    def test_a_row_is_a_gap_until_all_its_peers_have_run_well(self):
        store = Store()
        self.add(store, 0, whorl=1)
        self.assertEqual(store.gaps([self.TABLE]), ["table/row", "table/other"])
        self.add(store, 0, whorl=1, go=1)
        self.add(store, 1, whorl=1, go=1)
        store.rows["table/other"]["go"].problem = "it crashed"
        self.assertEqual(store.gaps([self.TABLE]), ["table/other"])

    def test_a_row_that_lacks_what_it_is_measured_by_is_forgotten(self):
        store = Store()
        self.add(store, 0, whorl=1, go=1)
        self.add(store, 1, whorl=1, go=1)
        store.rows["table/row"]["go"].metrics = [{"result": 1}]
        store.forget_outdated([self.TABLE])
        self.assertEqual(list(store.rows), ["table/other"])

    def test_both_versions_are_recorded_and_another_machine_is_refused(self):
        store = Store({"whorl": "a", "processor": "this"})
        store.add_facts({"whorl": "b", "processor": "this"})
        self.assertEqual(store.facts, {"whorl": "a; b", "processor": "this"})
        self.assertRaises(Failure, store.add_facts, {"processor": "that"})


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
