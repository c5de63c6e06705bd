"""The figures that a comparison gathers, and how they stand to the targets."""

import statistics
from dataclasses import dataclass, field

from .jobs import Metrics
from .model import NOT_PEERS, Row, Table, best_peer
from .variants import VARIANTS, Variant


@dataclass
class Runs:
    """One contender's runs of one job. With a `problem`, it has no figure."""

    metrics: list[Metrics] = field(default_factory=list)
    problem: str | None = None
    failed: bool = False  # If not, a problem only means that it was skipped.
    seconds: float = 0  # What they took in all, from start to exit.


@dataclass(frozen=True)
class RowResult:
    row: Row
    runs: dict[str, Runs]

    def samples(self, name: str) -> list[float]:
        return [self.row.measure.of(metrics) for metrics in self.runs[name].metrics]

    @property
    def medians(self) -> dict[str, float]:
        ran = (name for name, runs in self.runs.items() if not runs.problem)
        return {name: statistics.median(self.samples(name)) for name in ran}

    def spread(self, name: str) -> float:
        """Half the distance from the least sample to the greatest, as a share of the median."""
        samples, median = self.samples(name), self.medians[name]
        return (max(samples) - min(samples)) / 2 / abs(median) if median else 0

    def growth(self, name: str) -> float:
        """How many times as long an item takes in that column as in whorl's."""
        theirs, ours = (
            statistics.median(each["seconds"] / each["items"] for each in self.runs[column].metrics)
            for column in (name, "whorl")
        )
        return theirs / ours

    @property
    def lead(self) -> float | None:
        """How many times better whorl is than the best peer."""
        best = best_peer(self.row.measure, self.medians)
        if best is None or "whorl" not in self.medians:
            return None
        return self.row.measure.lead(self.medians["whorl"], best)

    @property
    def is_behind(self) -> bool:
        return self.lead is not None and self.lead < 1

    @property
    def best_peer(self) -> str | None:
        best = best_peer(self.row.measure, self.medians)
        return next((n for n, m in self.medians.items() if m == best and n not in NOT_PEERS), None)

    @property
    def ratio(self) -> float | None:
        """How whorl stands to the hardest target that can be judged: 1 or more meets it."""
        return min((ratio for ratio in self._ratios() if ratio is not None), default=None)

    @property
    def verdict(self) -> str:
        if self.ratio is None:
            return ""
        if self.ratio < 1:
            return "missed"
        return "met in part" if None in self._ratios() else "met"

    def _ratios(self) -> list[float | None]:
        if "whorl" not in self.medians:
            return []
        return [target.ratio(self.row.measure, self.medians) for target in self.row.targets]


@dataclass(frozen=True)
class TableResult:
    table: Table
    rows: list[RowResult]

    @property
    def contenders(self) -> list[str]:
        names = dict.fromkeys(name for result in self.rows for name in result.runs)
        return [name for name in names if name not in VARIANTS]

    @property
    def variants(self) -> list[Variant]:
        ran = {name for result in self.rows for name in result.runs}
        return [variant for name, variant in VARIANTS.items() if name in ran]

    @property
    def failed(self) -> bool:
        return any(runs.failed for result in self.rows for runs in result.runs.values())


def compared(outcomes: list[TableResult]) -> dict[str, RowResult]:
    """The rows in which whorl and a peer both have a figure, by their full names."""
    return {
        f"{outcome.table.name}/{result.row.name}": result
        for outcome in outcomes
        for result in outcome.rows
        if result.lead is not None
    }
