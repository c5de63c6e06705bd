"""Results as Markdown, which is also what the terminal shows."""

import math
import os
import platform
import re
import statistics
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from pathlib import Path

from .contenders import Contender, Preset, output_of
from .process import Failure
from .results import RowResult, TableResult, compared
from .store import Facts
from .variants import TENFOLD, VARIANTS, WITH_CLANG

LEGEND = """\
Figures are medians, ± half the range if there were several runs. *Lead* is how many times better
whorl is than the best peer, and is **bold** where whorl is behind. *Ratio* is whorl's to the hardest
of its targets: 1 or more meets it. Both are rounded down. *Met in part* means that a target names a
peer which did not run. Under *whorl alone*, one condition is changed at a time; at ten times the
size, the figure is followed by how many times the cost of one item has grown."""

PREFACE = """\
`scripts/compare --publish` writes this page and its chart. [The benchmarks' README](../benchmarks/README.md)
has the method and defines each workload, and [performance](performance.md) explains the losses."""


def conditions(presets: Iterable[Preset], contenders: Iterable[Contender], rounds: int) -> Facts:
    """The hardware and the versions, as far as they can be told."""
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    compilers = (f"{each.compiler('_ID')} {each.compiler('_VERSION')}" for each in presets)
    compilers = (name.replace("GNU", "g++").replace("Clang", "clang") for name in compilers)
    facts = {
        "date": date.today().isoformat(),
        "processor": f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores",
        "kernel": f"Linux {platform.release().partition('-')[0]}",
        "rounds": str(rounds),
        **dict(zip(("C++ compiler", "second C++ compiler"), compilers)),
    }
    for contender in contenders:
        if contender.version and not contender.name.endswith(WITH_CLANG):
            with suppress(Failure):
                facts[contender.name] = output_of(contender.version).splitlines()[0]
    return facts


def number(value: float) -> str:
    """Three significant digits, and no exponent."""
    if value == 0:
        return "0"
    rounded = float(f"{value:.3g}")
    decimals = 2 - math.floor(math.log10(abs(rounded)))
    return f"{rounded:,.{max(decimals, 0)}f}"


def times(ratio: float | None) -> str:
    """Rounded down, so that a narrow miss never reads as 1.00."""
    if ratio is None:
        return ""
    return "∞" if math.isinf(ratio) else f"{math.floor(round(ratio * 100, 6)) / 100:.2f}×"


def _cell(result: RowResult, name: str, quick: bool) -> str:
    runs = result.runs.get(name)
    if runs is None:
        return ""
    if runs.problem:
        return "FAILED" if runs.failed else "skipped"
    if quick:
        return "ok"
    spread = f" ±{result.spread(name):.0%}" if len(runs.metrics) > 1 else ""
    return number(result.medians[name]) + spread


def _grid(lines: list[list[str]]) -> list[str]:
    """A Markdown table, aligned: the first column to the left, the others to the right."""
    widths = [max(3, *map(len, column)) for column in zip(*lines)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return [
        "| " + " | ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]) + " |"
        for first, *rest in [lines[0], rule, *lines[1:]]
    ]


def _label(result: RowResult) -> str:
    return f"{result.row.title} ({result.row.measure.unit})"


def _lead(result: RowResult) -> str:
    return f"**{times(result.lead)}**" if result.is_behind else times(result.lead)


def _beside_peers(outcome: TableResult, quick: bool) -> list[str]:
    columns = {name: lambda r, name=name: _cell(r, name, quick) for name in outcome.contenders}
    if "whorl" in columns and not quick:
        if len(columns) > 1:
            columns["Lead"] = _lead
        if any(result.row.targets for result in outcome.rows):
            columns["Target"] = lambda r: ", ".join(map(str, r.row.targets))
            columns["Ratio"] = lambda r: times(r.ratio)
            columns["Verdict"] = lambda r: r.verdict
    lines = [[_label(r), *(cell(r) for cell in columns.values())] for r in outcome.rows]
    return _grid([["Workload", *columns], *lines])


def _variant_cell(result: RowResult, name: str, quick: bool) -> str:
    cell = _cell(result, name, quick)
    if name == TENFOLD.name and not quick and {name, "whorl"} <= result.medians.keys():
        return f"{cell} ({result.growth(name):.2f}×)"
    return cell


def _alone(outcome: TableResult, quick: bool) -> list[str]:
    titles = {"whorl": "as above"} | {each.name: each.title for each in outcome.variants}
    lines = [
        [_label(result), *(_variant_cell(result, name, quick) for name in titles)]
        for result in outcome.rows
        if result.runs.keys() & VARIANTS
    ]
    return _grid([["whorl alone", *titles.values()], *lines]) if lines else []


def _problems(outcome: TableResult) -> list[str]:
    notes = (
        f"- {name} {f'failed in `{result.row.name}`' if runs.failed else 'was skipped'}: {runs.problem}"
        for result in outcome.rows
        for name, runs in result.runs.items()
        if runs.problem
    )
    return list(dict.fromkeys(notes))


def _paragraphs(*parts: list[str]) -> str:
    return "\n\n".join("\n".join(part) for part in parts if part) + "\n"


def table_markdown(outcome: TableResult, quick: bool = False) -> str:
    grids = _beside_peers(outcome, quick), outcome.table.note.splitlines(), _alone(outcome, quick)
    return _paragraphs([f"## {outcome.table.title}"], *grids, _problems(outcome))


def _losses(outcomes: list[TableResult]) -> str:
    rows = compared(outcomes)
    lines = [
        [f"`{name}`", _label(result), result.best_peer, times(result.lead)]
        for name, result in sorted(rows.items(), key=lambda item: item[1].lead)
        if result.is_behind
    ]
    count = f"In {len(lines)} of the {len(rows)} rows that have a peer, the worst first."
    grid = _grid([["Row", "Workload", "Best peer", "Lead"], *lines]) if lines else []
    return _paragraphs(["## Where whorl is behind"], [count], grid)


def markdown(outcomes: list[TableResult], facts: Facts) -> str:
    listed = [f"- {name}: {fact}" for name, fact in facts.items()]
    picture = "![whorl's lead over the best peer](results.svg)"
    opening = _paragraphs(["# Results"], [PREFACE], [picture], listed, [LEGEND])
    return "\n".join([opening, *map(table_markdown, outcomes), _losses(outcomes)])


def headline(outcomes: list[TableResult]) -> str:
    """A sentence about all the rows."""
    rows = compared(outcomes).values()
    leads = [result.lead for result in rows]
    return (
        f"Of {len(leads)} rows that have a peer, whorl is at least twice as good as the best one in "
        f"{sum(lead >= 2 for lead in leads)}, and behind it in {sum(r.is_behind for r in rows)}.\n"
        f"The median lead is {times(statistics.median(leads))}."
    )
