from dataclasses import replace

from ..jobs import Program
from ..model import MILLISECONDS, Row, Table, Times
from ..variants import CLANG, EVERY_VARIANT, TENFOLD, all_but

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
        f"{title}, whorl's leaves as ready values",
        job,
        MILLISECONDS,
        (Times(2, "libfork"),),
        variants=(CLANG,),
        own_job=replace(job, workload=f"{job.workload}_ready"),
    )


_fib = Program("fib", 2, 36, 20, _fibonacci, items=lambda n: _fibonacci(n + 1), tenfold_size=41)
_skynet = Program("skynet", 2, 10**8, 10**4, lambda leaves: leaves * (leaves - 1) // 2)

TABLE = Table(
    "fork-join",
    "Fork-join with no cut-off, on two workers",
    peers=("tbb",),
    rows=(
        *_rows(_fib, "fib(36)"),
        *_rows(_skynet, "skynet, 100M leaves"),
        Row(
            "queens",
            "14 queens",
            Program("queens", 2, 14, 8, QUEENS.get),
            MILLISECONDS,
            (Times(1, "libfork"), Times(1)),
            variants=all_but(TENFOLD),  # A larger board makes each task dearer.
        ),
    ),
    variants=EVERY_VARIANT,
    note="""\
With ready values, a leaf is not a task. That is a different way of writing the workload, and it is
set beside the peers' plain `fib` and `skynet`. They too could check for leaves by hand, and gain.""",
)
