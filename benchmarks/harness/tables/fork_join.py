from ..jobs import Program
from ..model import MILLISECONDS, Row, Table, Times

FIBONACCI = {20: 6765, 36: 14_930_352}
QUEENS = {8: 92, 14: 365_596}

TABLE = Table(
    "fork-join",
    "Fork-join with no cut-off, on two workers",
    peers=("tbb",),
    rows=(
        Row(
            "fib",
            "fib(36)",
            Program("fib", 2, 36, 20, FIBONACCI.get),
            MILLISECONDS,
            (Times(1.3, "libfork"), Times(1)),
        ),
        Row(
            "skynet",
            "skynet, 100M leaves",
            Program("skynet", 2, 10**8, 10**4, lambda leaves: leaves * (leaves - 1) // 2),
            MILLISECONDS,
            (Times(1.3, "libfork"), Times(1)),
        ),
        Row(
            "queens",
            "14 queens",
            Program("queens", 2, 14, 8, QUEENS.get),
            MILLISECONDS,
            (Times(1, "libfork"), Times(1)),
        ),
    ),
)
