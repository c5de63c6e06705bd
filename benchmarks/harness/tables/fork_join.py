from dataclasses import replace

from ..jobs import Program
from ..model import MILLISECONDS, Row, Table, Times
from ..variants import CLANG, TENFOLD, all_but

QUEENS = {8: 92, 14: 365_596}


def _fibonacci(n: int) -> int:
    this, following = 0, 1
    for _ in range(n):
        this, following = following, this + following
    return this


def _rows(job: Program, title: str):
    """The tree as the peers write it, and whorl's with leaves that need no frame."""
    yield Row(job.workload, title, job, MILLISECONDS, (Times(1.3, "libfork"), Times(1)))
    yield Row(
        f"{job.workload}-ready",
        f"{title}, ready leaves",
        job,
        MILLISECONDS,
        (Times(2, "libfork"),),
        variants=(),
        own_job=replace(job, workload=f"{job.workload}_ready"),
    )


def _with_clang(row: Row) -> Row:
    name, title = f"{row.name}-clang", f"{row.title}, with clang"
    return replace(row, name=name, title=title, peers=(), variants=(), with_clang=True)


_fib = Program("fib", 2, 36, 20, _fibonacci, items=lambda n: _fibonacci(n + 1), tenfold_size=41)
_skynet = Program("skynet", 2, 10**8, 10**4, lambda leaves: leaves * (leaves - 1) // 2)

ROWS = (
    *_rows(_fib, "fib(36)"),
    *_rows(_skynet, "skynet, 100M leaves"),
    Row(
        "queens",
        "14 queens",
        Program("queens", 2, 14, 8, QUEENS.get),
        MILLISECONDS,
        (Times(1, "libfork"), Times(1)),
        variants=all_but(CLANG, TENFOLD),  # A larger board makes each task dearer.
    ),
)

TABLE = Table(
    "fork-join",
    "Fork-join with no cut-off, on two workers",
    peers=("tbb",),
    rows=(*ROWS, *map(_with_clang, ROWS)),
    variants=all_but(CLANG),
    note="""\
With *ready leaves*, whorl's leaves are values and not tasks. That is a different way of writing the
workload, set beside the peers' plain `fib` and `skynet`; they too could check for leaves by hand.""",
)
