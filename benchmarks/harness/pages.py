"""The files that a comparison leaves behind."""

import re
from pathlib import Path

from . import report
from .chart import chart
from .contenders import ROOT
from .process import Failure
from .store import Store
from .tables import TABLES

STORED = "results.json"

# The part of the README that `publish` rewrites.
FIGURES = re.compile(r"(?<=<!-- scripts/compare --publish -->\n).*?(?=\n<!-- end -->)", re.DOTALL)
POINTERS = """\
[The results](docs/results.md) have every row, and [performance](docs/performance.md) explains the losses.

![whorl's lead over the best peer](docs/results.svg)
"""


def load(folder: Path) -> Store:
    stored = folder / STORED
    store = Store.from_json(stored.read_text(encoding="utf-8")) if stored.exists() else Store()
    store.forget_outdated(TABLES)
    return store


def save(store: Store, folder: Path):
    (folder / STORED).write_text(store.as_json(), encoding="utf-8")


def write(store: Store, folder: Path):
    for name, make in ("results.md", report.markdown), ("results.svg", chart):
        (folder / name).write_text(make(store.outcomes(TABLES), store.facts), encoding="utf-8")
    print(f"Wrote results.md and results.svg in {folder}")


def publish(store: Store):
    if gaps := store.gaps(TABLES):
        raise Failure(f"nothing is published until these rows have run well: {' '.join(gaps)}")
    readme = ROOT / "README.md"
    figures = f"{report.headline(store.outcomes(TABLES))}\n{POINTERS}"
    text, places = FIGURES.subn(figures, readme.read_text(encoding="utf-8"))
    if places != 1:
        raise Failure("README.md has no place marked for the figures")
    write(store, ROOT / "docs")
    readme.write_text(text, encoding="utf-8")
