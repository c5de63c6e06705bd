from ..crawl import DELAY_MS, Crawl, Growth
from ..model import MILLISECONDS, AtMost, Measure, Row, Table, Times

# The index takes one delay, and all its pages together another.
IDEAL_MS = 2 * DELAY_MS

COSTS = {
    "time": ("Time", MILLISECONDS),
    "cpu": ("CPU", Measure("ms", lambda m: m["cpu_seconds"] * 1e3)),
    "memory": ("Peak memory", Measure("MiB", lambda m: m["peak_bytes"] / 2**20)),
    "added": ("Memory added", Measure("MiB", lambda m: m["bytes"] / 2**20)),
    "threads": ("Threads", Measure("threads", lambda m: m["threads"])),
}
GROWTH = {"cpu": "CPU per page", "memory": "Memory per page", "threads": "Threads"}
CONCURRENT = ("pool", "go", "java")


def _rows(name: str, pages: int, peers=CONCURRENT, **targets):
    job = Crawl(pages)
    for cost, (title, measure) in COSTS.items():
        title = f"{title}, {pages:,} pages"
        yield Row(f"{name}-{cost}", title, job, measure, targets.get(cost, ()), peers)


def _growth_rows():
    job = Growth(Crawl(1000), Crawl(10_000))
    for cost, title in GROWTH.items():
        measure = Measure("×", lambda m, cost=cost: m[cost])
        limit = AtMost(1 if cost == "threads" else 1.2)
        yield Row(f"growth-{cost}", f"{title}, 10,000 over 1,000", job, measure, (limit,), ("go",))


TABLE = Table(
    "crawl",
    f"A crawl of pages that take {DELAY_MS} ms, for which {IDEAL_MS:,} ms is ideal",
    peers=("sequence", *CONCURRENT),
    rows=(
        *_rows("small", 8, peers=None),
        *_rows("medium", 1000, time=(AtMost(IDEAL_MS * 11 // 10),), memory=(Times(2, "go"),)),
        *_rows("large", 10_000),
        *_growth_rows(),
    ),
)
