"""What a table is made of."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from .jobs import Job, Metrics
from .variants import VARIANTS, Variant

Medians = Mapping[str, float]

# The bare ring shows what the kernel costs. It is no runtime, and so never "the best peer".
NOT_PEERS = {"whorl", "ring", *VARIANTS}


@dataclass(frozen=True)
class Measure:
    """Turns the metrics of a run into the figure that a row shows."""

    unit: str
    of: Callable[[Metrics], float]
    more_is_better: bool = False

    def best(self, values):
        return (max if self.more_is_better else min)(values, default=None)

    def lead(self, value: float, other: float) -> float:
        """How many times better `value` is than `other`."""
        high, low = (value, other) if self.more_is_better else (other, value)
        if low <= 0:
            return 1.0 if high <= 0 else math.inf
        return high / low


NS_EACH = Measure("ns", lambda m: m["seconds"] * 1e9 / m["size"])
BYTES_EACH = Measure("bytes", lambda m: m["bytes"] / m["size"])
MILLISECONDS = Measure("ms", lambda m: m["seconds"] * 1e3)
MICROSECONDS = Measure("µs", lambda m: m["seconds"] * 1e6)
P99 = Measure("µs", lambda m: m["p99"] * 1e6)
PER_SECOND = Measure("per s", lambda m: m["result"] / m["seconds"], more_is_better=True)


@dataclass(frozen=True)
class Times:
    """A target: `factor` times as good as a peer, or as the best one if none is named."""

    factor: float
    peer: str | None = None

    def ratio(self, measure: Measure, medians: Medians) -> float | None:
        """At least 1 if the target is met; None if the peer did not run."""
        other = medians.get(self.peer) if self.peer else best_peer(measure, medians)
        return None if other is None else measure.lead(medians["whorl"], other) / self.factor

    def __str__(self):
        return f"{self.factor:.2g}× {self.peer or 'best'}"


@dataclass(frozen=True)
class AtMost:
    """A target in the row's own unit."""

    limit: float

    def ratio(self, measure: Measure, medians: Medians) -> float:
        return measure.lead(medians["whorl"], self.limit)

    def __str__(self):
        return f"≤ {self.limit:,}"


def best_peer(measure: Measure, medians: Medians) -> float | None:
    return measure.best(value for name, value in medians.items() if name not in NOT_PEERS)


@dataclass(frozen=True)
class Row:
    """One figure for each contender. Rows that hold the same job share its runs."""

    name: str
    title: str
    job: Job
    measure: Measure
    targets: tuple[Times | AtMost, ...] = ()
    peers: tuple[str, ...] | None = None  # If fewer than the table's.
    variants: tuple[Variant, ...] | None = None  # If other than the table's.
    own_job: Job | None = None  # Another way of writing it, which whorl runs in place of `job`.
    with_clang: bool = False  # Whether contenders run their second build, if they have one.


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    peers: tuple[str, ...]
    rows: tuple[Row, ...]
    variants: tuple[Variant, ...] = ()
    note: str = ""  # What a reader must know to judge its figures.

    def peers_of(self, row: Row) -> tuple[str, ...]:
        return self.peers if row.peers is None else row.peers

    def variants_of(self, row: Row) -> tuple[Variant, ...]:
        return self.variants if row.variants is None else row.variants
