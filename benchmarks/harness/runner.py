"""Builds the contenders and runs them in turn."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from .contenders import Contender, output_of
from .jobs import Job, Setting
from .model import Row, Table
from .process import Failure
from .progress import Progress
from .results import RowResult, Runs, TableResult
from .variants import WITH_CLANG, Variant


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


@dataclass(frozen=True)
class Allowance:
    """What has had `runs` runs, and has taken `seconds` over them, gets no more."""

    runs: int
    seconds: float

    def is_used_up(self, runs: Runs) -> bool:
        return len(runs.metrics) >= self.runs and runs.seconds >= self.seconds


CONTENDER_LIMITS = (Allowance(3, 9),)
VARIANT_LIMITS = (Allowance(3, 0), Allowance(1, 1))


@dataclass(frozen=True)
class Entry:
    """Who runs, and what. Rows that have an entry in common share its runs."""

    contender: str
    job: Job
    limits: tuple[Allowance, ...] = CONTENDER_LIMITS


@cache
def _varied(variant: Variant, job: Job) -> Entry:
    return Entry(variant.contender, variant.of(job), VARIANT_LIMITS)


class Runner:
    def __init__(
        self,
        contenders: Iterable[Contender],
        rounds: int,
        guests: Sequence[Contender] = (),
        variants: Iterable[Variant] = (),
    ):
        """`guests` join every row whose workload they know. Only these `variants` are run."""
        self._guests = [each for each in guests if not each.name.endswith(WITH_CLANG)]
        self._contenders = {each.name: each for each in [*contenders, *guests]}
        self._variants = list(variants)
        self._rounds = rounds

    def run(self, tables: Sequence[Table], setting: Setting) -> Iterator[TableResult]:
        """Gives each table as soon as it is complete."""
        heats = [self._heats(table) for table in tables]
        entries = sum(len(heat) for each in heats for heat in each)
        with Progress(self._rounds * entries) as progress:
            for table, its_heats in zip(tables, heats):
                runs = {}
                for heat in its_heats:
                    runs |= self._interleave(heat, setting, progress)
                progress.wipe()
                rows = [
                    RowResult(row, {name: runs[e] for name, e in self._columns(table, row).items()})
                    for row in table.rows
                ]
                yield TableResult(table, rows)

    def _heats(self, table: Table) -> list[dict[Entry, str]]:
        """For each job, the entries that take turns at it, and their labels."""
        heats = {}
        for row in table.rows:
            for name, entry in self._columns(table, row).items():
                heats.setdefault(row.job, {}).setdefault(entry, f"{table.name}/{row.name}: {name}")
        return list(heats.values())

    def _columns(self, table: Table, row: Row) -> dict[str, Entry]:
        own = row.own_job or row.job
        guests = [guest.name for guest in self._guests if guest.has(row.job.workload)]
        jobs = {"whorl": own} | dict.fromkeys([*table.peers_of(row), *guests], row.job)
        columns = {name: Entry(self._build_of(name, row), job) for name, job in jobs.items()}
        columns |= {v.name: _varied(v, own) for v in table.variants_of(row) if v in self._variants}
        return {name: e for name, e in columns.items() if e.contender in self._contenders}

    def _build_of(self, name: str, row: Row) -> str:
        second = name + WITH_CLANG
        return second if row.with_clang and second in self._contenders else name

    def _interleave(
        self, heat: dict[Entry, str], setting: Setting, progress: Progress
    ) -> dict[Entry, Runs]:
        runs = {entry: Runs() for entry in heat}
        order = list(heat)
        for _ in range(self._rounds):
            for entry in order:
                progress.step(heat[entry])
                so_far = runs[entry]
                if not (so_far.problem or any(each.is_used_up(so_far) for each in entry.limits)):
                    _run_once(self._contenders[entry.contender], entry.job, setting, so_far)
            order = order[1:] + order[:1]  # Nobody always goes first.
        return runs


def _run_once(contender: Contender, job: Job, setting: Setting, runs: Runs):
    began = time.monotonic()
    try:
        if contender.has(job.workload):
            runs.metrics.append(job.run(contender, setting))
        else:
            runs.problem = f"it has no workload `{job.workload}`"
            runs.failed = contender.name.removesuffix(WITH_CLANG) == "whorl"
    except Failure as failure:
        runs.problem, runs.failed = str(failure), True
    runs.seconds += time.monotonic() - began
