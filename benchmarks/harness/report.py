"""Results as Markdown, which is also what the terminal shows, and as JSON."""

import json
import math
import os
import platform
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from .contenders import Contender, Preset, output_of
from .process import Failure
from .results import RowResult, TableResult

LEGEND = """\
Figures are medians, ± half the range of the runs. *Lead* is how many times better whorl is than
the best peer. *Ratio* is whorl's to the hardest of its targets: 1 or more meets it. *Met in part*
means that a target names a peer which did not run."""


def conditions(preset: Preset, contenders: Iterable[Contender], rounds: int) -> dict[str, str]:
    """The hardware and the versions, as far as they can be told."""
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    facts = {
        "processor": f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores",
        "kernel": f"Linux {platform.release().partition('-')[0]}",
        "runs of each": str(rounds),
    }
    for path in preset.folder.glob("CMakeFiles/*/CMakeCXXCompiler.cmake"):
        compiler = re.findall(r'CMAKE_CXX_COMPILER_(?:ID|VERSION) "(.+)"', path.read_text())
        facts["C++ compiler"] = f"{' '.join(compiler)}, preset `{preset.name}`"
    for contender in contenders:
        if contender.version:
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
    return "ok" if quick else f"{number(result.medians[name])} ±{result.spread(name):.0%}"


def _grid(lines: list[list[str]]) -> list[str]:
    """A Markdown table, aligned: the first column to the left, the others to the right."""
    widths = [max(3, *map(len, column)) for column in zip(*lines)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return [
        "| " + " | ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]) + " |"
        for first, *rest in [lines[0], rule, *lines[1:]]
    ]


def table_markdown(outcome: TableResult, quick: bool = False) -> str:
    names = outcome.contenders
    judged = "whorl" in names and not quick
    lines = [["Workload", *names, *(["Lead", "Target", "Ratio", "Verdict"] if judged else [])]]
    notes = []
    for result in outcome.rows:
        row = result.row
        line = [f"{row.title} ({row.measure.unit})", *(_cell(result, n, quick) for n in names)]
        if judged:
            target = ", ".join(map(str, row.targets))
            line += [times(result.lead), target, times(result.ratio), result.verdict]
        lines.append(line)
        for name, runs in result.runs.items():
            if runs.failed:
                notes.append(f"- {name} failed in `{row.name}`: {runs.problem}")
            elif runs.problem:
                notes.append(f"- {name} was skipped: {runs.problem}")
    parts = [[f"## {outcome.table.title}"], _grid(lines), dict.fromkeys(notes)]
    return "\n\n".join("\n".join(part) for part in parts if part) + "\n"


def markdown(outcomes: list[TableResult], facts: dict[str, str]) -> str:
    listed = "".join(f"- {name}: {fact}\n" for name, fact in facts.items())
    parts = ["# Results\n", LEGEND + "\n", *map(table_markdown, outcomes), "## Conditions\n"]
    return "\n".join([*parts, listed])


def _finite(ratio: float | None) -> float | None:
    return None if ratio == math.inf else ratio


def _row_json(result: RowResult) -> dict:
    return {
        "title": result.row.title,
        "unit": result.row.measure.unit,
        "targets": list(map(str, result.row.targets)),
        "lead": _finite(result.lead),
        "ratio": _finite(result.ratio),
        "verdict": result.verdict,
        "contenders": {
            name: {
                "median": result.medians.get(name),
                "samples": result.samples(name),
                "runs": runs.metrics,
                "problem": runs.problem,
            }
            for name, runs in result.runs.items()
        },
    }


def as_json(outcomes: list[TableResult], facts: dict[str, str]) -> str:
    tables = {
        outcome.table.name: {result.row.name: _row_json(result) for result in outcome.rows}
        for outcome in outcomes
    }
    return json.dumps({"conditions": facts, "tables": tables}, indent=1, ensure_ascii=False) + "\n"
