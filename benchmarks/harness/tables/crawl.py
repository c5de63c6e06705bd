from ..crawl import DELAY_MS, Crawl, TwoCrawls
from ..jobs import Metrics
from ..model import AtMost, Measure, Row, Table, Times

# The index takes one delay, and all its pages together another.
IDEAL_MS = 2 * DELAY_MS

# The title, the metric, its unit, and how many of that a second or a byte is.
COSTS = {
    "time": ("Time", "seconds", "ms", 1e3),
    "cpu": ("CPU", "cpu_seconds", "ms", 1e3),
    "memory": ("Peak memory", "peak_bytes", "MiB", 2**-20),
    "added": ("Memory added", "bytes", "MiB", 2**-20),
    "threads": ("Threads", "threads", "threads", 1),
}
CONCURRENT = ("pool", "go", "java")

_few = Crawl(8)
_many = TwoCrawls(Crawl(1000), Crawl(10_000))


def _rows(name: str, crawl: Crawl, prefix: str = "", **targets):
    """With a prefix, the crawl is that one of `_many`."""
    job, peers = (_many, CONCURRENT) if prefix else (crawl, None)
    for cost, (title, metric, unit, scale) in COSTS.items():
        measure = Measure(unit, lambda m, key=prefix + metric, scale=scale: m[key] * scale)
        title = f"{title}, {crawl.pages:,} pages"
        yield Row(f"{name}-{cost}", title, job, measure, targets.get(cost, ()), peers)


def _growth(cost: str, title: str, metric: str, limit: float, per_page: bool = True) -> Row:
    def growth(m: Metrics) -> float:
        times = m[f"large.{metric}"] / max(m[f"small.{metric}"], 1e-9)
        return times * m["small.size"] / m["large.size"] if per_page else times

    title = f"{title}, 10,000 over 1,000"
    return Row(f"growth-{cost}", title, _many, Measure("×", growth), (AtMost(limit),), ("go",))


TABLE = Table(
    "crawl",
    f"A crawl of pages that take {DELAY_MS} ms, for which {IDEAL_MS:,} ms is ideal",
    peers=("sequence", *CONCURRENT),
    rows=(
        *_rows("small", _few),
        *_rows(
            "medium",
            _many.small,
            "small.",
            time=(AtMost(IDEAL_MS * 11 // 10),),
            memory=(Times(2, "go"),),
        ),
        *_rows("large", _many.large, "large."),
        _growth("cpu", "CPU per page", "cpu_seconds", 1.2),
        _growth("memory", "Memory per page", "bytes", 1.2),
        _growth("threads", "Threads", "threads", 1, per_page=False),
    ),
)
