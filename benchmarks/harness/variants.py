"""The other conditions under which whorl is run, one changed at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from .jobs import Job


@dataclass(frozen=True)
class Variant:
    name: str
    title: str
    of: Callable[[Job], Job] = lambda job: job
    contender: str = "whorl"


ONE_WORKER = Variant("workers-1", "1 worker", lambda job: replace(job, workers=1))
EIGHT_WORKERS = Variant("workers-8", "8 workers", lambda job: replace(job, workers=8))
EPOLL = Variant("epoll", "epoll", lambda job: replace(job, environment={"WHORL_BACKEND": "epoll"}))
CLANG = Variant("clang", "clang", contender="clang")
TENFOLD = Variant("tenfold", "10× the size", lambda job: replace(job, size=job.size * 10))

VARIANTS = {each.name: each for each in (ONE_WORKER, EIGHT_WORKERS, EPOLL, CLANG, TENFOLD)}
