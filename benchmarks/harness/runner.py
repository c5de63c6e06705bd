"""Builds the contenders and runs them in turn."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .contenders import Contender, output_of
from .jobs import Job, Setting
from .model import Row, Table
from .process import Failure
from .progress import Progress
from .results import RowResult, Runs, TableResult
from .variants import Variant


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


class Entry(NamedTuple):
    """One column of a row: who runs, and what."""

    contender: Contender
    job: Job


class Runner:
    def __init__(
        self,
        contenders: Iterable[Contender],
        rounds: int,
        guests: Iterable[Contender] = (),
        variants: Iterable[Variant] = (),
    ):
        """`guests` join every row whose workload they know. Only these `variants` are run."""
        self._guests = list(guests)
        self._contenders = {each.name: each for each in [*contenders, *self._guests]}
        self._variants = list(variants)
        self._rounds = rounds

    def run(self, tables: Sequence[Table], setting: Setting) -> Iterator[TableResult]:
        """Gives each table as soon as it is complete."""
        plans = [self._plan(table) for table in tables]
        columns = sum(len(entries) for plan in plans for _, entries in plan.values())
        with Progress(self._rounds * columns) as progress:
            for table, plan in zip(tables, plans):
                runs = {
                    job: self._interleave(entries, setting, progress, label)
                    for job, (label, entries) in plan.items()
                }
                progress.wipe()
                yield TableResult(table, [RowResult(row, runs[row.job]) for row in table.rows])

    def _plan(self, table: Table) -> dict[Job, tuple[str, dict[str, Entry]]]:
        """The label and the entries of each job, which are those of its first row."""
        plan = {}
        for row in table.rows:
            plan.setdefault(row.job, (f"{table.name}/{row.name}", self._entries(table, row)))
        return plan

    def _entries(self, table: Table, row: Row) -> dict[str, Entry]:
        guests = [guest.name for guest in self._guests if guest.has(row.job.workload)]
        wanted = [(name, name, row.job) for name in ("whorl", *table.peers_of(row), *guests)]
        wanted += [
            (variant.name, variant.contender, variant.of(row.job))
            for variant in table.variants_of(row)
            if variant in self._variants
        ]
        return {
            column: Entry(self._contenders[name], job)
            for column, name, job in wanted
            if name in self._contenders
        }

    def _interleave(
        self, entries: dict[str, Entry], setting: Setting, progress: Progress, label: str
    ) -> dict[str, Runs]:
        runs = {name: Runs() for name in entries}
        order = list(entries)
        for _ in range(self._rounds):
            for name in order:
                progress.step(f"{label}: {name}")
                if not runs[name].problem:
                    _run_once(*entries[name], setting, runs[name])
            order = order[1:] + order[:1]  # Nobody always goes first.
        return runs


def _run_once(contender: Contender, job: Job, setting: Setting, runs: Runs):
    try:
        if contender.has(job.workload):
            runs.metrics.append(job.run(contender, setting))
        else:
            runs.problem = f"it has no workload `{job.workload}`"
    except Failure as failure:
        runs.problem, runs.failed = str(failure), True
