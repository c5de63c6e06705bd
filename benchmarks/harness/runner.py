"""Builds the contenders and runs them in turn."""

from collections.abc import Iterable, Sequence

from .contenders import Contender, output_of
from .jobs import Job, Setting
from .model import Row, Table
from .process import Failure
from .progress import Progress
from .results import RowResult, Runs, TableResult


def build(contenders: Sequence[Contender]) -> dict[str, Failure]:
    """Returns why, for each contender that could not be built."""
    failures = {}
    with Progress(len(contenders)) as progress:
        for contender in contenders:
            progress.step(f"building {contender.name}")
            try:
                for step in contender.steps:
                    output_of(step)
            except Failure as failure:
                failures[contender.name] = failure
    return failures


class Runner:
    def __init__(self, contenders: Iterable[Contender], guests: Iterable[Contender], rounds: int):
        """`guests` join every table in which they know a workload."""
        self._guests = list(guests)
        self._contenders = {each.name: each for each in [*contenders, *self._guests]}
        self._rounds = rounds

    def run(self, table: Table, setting: Setting) -> TableResult:
        jobs: dict[Job, tuple[Row, list[str]]] = {}
        for row in table.rows:
            jobs.setdefault(row.job, (row, self._entrants(table, row)))
        with Progress(self._rounds * sum(len(names) for _, names in jobs.values())) as progress:
            runs = {
                job: self._interleave(job, names, setting, progress, f"{table.name}/{row.name}")
                for job, (row, names) in jobs.items()
            }
        return TableResult(table, [RowResult(row, runs[row.job]) for row in table.rows])

    def _entrants(self, table: Table, row: Row) -> list[str]:
        workloads = {each.job.workload for each in table.rows}
        guests = [guest.name for guest in self._guests if guest.workloads & workloads]
        names = dict.fromkeys(["whorl", *(row.peers or table.peers), *guests])
        return [name for name in names if name in self._contenders]

    def _interleave(
        self, job: Job, names: list[str], setting: Setting, progress: Progress, label: str
    ) -> dict[str, Runs]:
        runs = {name: Runs() for name in names}
        order = list(names)
        for _ in range(self._rounds):
            for name in order:
                progress.step(f"{label}: {name}")
                if not runs[name].problem:
                    _run_once(job, self._contenders[name], setting, runs[name])
            order = order[1:] + order[:1]  # Nobody always goes first.
        return runs


def _run_once(job: Job, contender: Contender, setting: Setting, runs: Runs):
    try:
        if job.workload in contender.workloads:
            runs.metrics.append(job.run(contender, setting))
        else:
            runs.problem = f"it has no workload `{job.workload}`"
    except Failure as failure:
        runs.problem, runs.failed = str(failure), True
