from ..jobs import Program
from ..model import BYTES_EACH, NS_EACH, AtMost, Row, Table, Times
from ..variants import variants_at


def _rows(workload, title, size, targets, targets_at_two=None, expected=lambda size: size):
    """A row for one worker, and a row for two."""
    for workers, label, wanted in (1, "1 worker", targets), (2, "2 workers", targets_at_two):
        job = Program(workload, workers, size, 2000, expected)
        name, variants = f"{workload}-{workers}", variants_at(workers)
        yield Row(name, f"{title}, {label}", job, NS_EACH, wanted or targets, variants=variants)


def _sum_sent(size: int) -> int:
    return 4 * sum(range(size // 4))


TABLE = Table(
    "scheduler",
    "Scheduler",
    peers=("go", "tokio"),
    rows=(
        *_rows("spawn", "Spawn and join a task, of 1M", 1_000_000, (Times(2),)),
        *_rows(
            "yield",
            "Yield among 100 tasks",
            2_000_000,
            (Times(2, "go"), Times(2, "tokio"), Times(1)),
        ),
        *_rows("ping_pong", "Round trip over two channels", 500_000, (Times(2),)),
        *_rows(
            "fan_in",
            "Four senders, one receiver",
            2_000_000,
            (Times(2, "go"), Times(1)),
            expected=_sum_sent,
        ),
        *_rows("mutex", "100 tasks under one mutex", 1_000_000, (Times(1),), (Times(2),)),
        *_rows("timeout", "Yield under a timeout", 400_000, (Times(4),)),
        Row(
            "sleepers",
            "Memory of a sleeping task, of 1M",
            Program("sleepers", 2, 1_000_000, 2000),
            BYTES_EACH,
            (AtMost(220),),
        ),
    ),
)
