from ..jobs import Program
from ..model import MICROSECONDS, Row, Table, Times
from ..variants import CLANG, EVERY_VARIANT


def _rows(algorithm: str):
    for kind, workload, size in (
        ("small", algorithm, 10_000),
        ("large", algorithm, 2_000_000),
        ("skewed", f"{algorithm}_skewed", 1_000_000),
    ):
        title = f"parallel_{algorithm}, {size:,}{', skewed' if kind == 'skewed' else ''}"
        job = Program(workload, 2, size, 300)
        variants = EVERY_VARIANT if kind == "large" else (CLANG,)
        name = f"{algorithm}-{kind}"
        yield Row(name, title, job, MICROSECONDS, (Times(1, "tbb"),), variants=variants)


TABLE = Table(
    "algorithms",
    "Parallel algorithms, on two workers",
    peers=("tbb",),
    rows=(*_rows("for"), *_rows("reduce"), *_rows("transform"), *_rows("sort")),
)
