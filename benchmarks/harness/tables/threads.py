from ..jobs import Program
from ..model import BYTES_EACH, NS_EACH, Measure, Row, Table

TABLE = Table(
    "threads",
    "A task beside an OS thread and a Java virtual thread",
    peers=("threads", "java"),
    rows=(
        Row(
            "create",
            "Create and join",
            Program("spawn", 2, 200_000, 100, sizes={"threads": 5000}),
            NS_EACH,
        ),
        Row(
            "switch",
            "Switch, on one core",
            Program("ping_pong", 1, 300_000, 100, sizes={"threads": 30_000}, cores=1),
            Measure("ns", lambda m: NS_EACH.of(m) / 2),
        ),
        Row(
            "memory",
            "Memory while asleep",
            Program("sleepers", 2, 200_000, 100, sizes={"threads": 5000}),
            BYTES_EACH,
        ),
        Row(
            "fit",
            "How many fit in 64 MiB",
            Program("fit", 2, 64, 1, expected=None),
            Measure("tasks", lambda m: m["result"], more_is_better=True),
        ),
    ),
)
