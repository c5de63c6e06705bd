"""The other conditions under which whorl is run, one changed at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from .jobs import Job

# It ends the name of a contender's second build.
WITH_CLANG = ":clang"


@dataclass(frozen=True)
class Variant:
    name: str
    title: str
    of: Callable[[Job], Job] = lambda job: job
    contender: str = "whorl"


ONE_WORKER = Variant("workers-1", "1 worker", lambda job: replace(job, workers=1))
EIGHT_WORKERS = Variant("workers-8", "8 workers", lambda job: replace(job, workers=8))
EPOLL = Variant("epoll", "epoll", lambda job: replace(job, environment={"WHORL_BACKEND": "epoll"}))
CLANG = Variant("clang", "clang", contender="whorl" + WITH_CLANG)
TENFOLD = Variant(
    "tenfold", "10× the size", lambda job: replace(job, size=job.tenfold_size or job.size * 10)
)

EVERY_VARIANT = (ONE_WORKER, EIGHT_WORKERS, EPOLL, CLANG, TENFOLD)
VARIANTS = {each.name: each for each in EVERY_VARIANT}


def all_but(*unwanted: Variant) -> tuple[Variant, ...]:
    return tuple(each for each in EVERY_VARIANT if each not in unwanted)


def variants_at(workers: int) -> tuple[Variant, ...]:
    """For a pair of rows, on one worker and on two."""
    return (CLANG,) if workers == 1 else all_but(ONE_WORKER)
