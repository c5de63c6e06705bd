"""An SVG chart of whorl's lead over the best peer: bars for the main rows, and a dot for each."""

import math
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from .report import number, times
from .results import RowResult, TableResult, compared
from .store import Facts

MAIN_ROWS = ("scheduler/", "fork-join/", "echo/small", "echo/round-trip", "echo/memory")

WIDTH, PLOT, DOUBLING, LINE = 940, 345, 58, 19
LEADS = {1 / 4: "≤ ¼", 1 / 2: "½", 1: "level", 2: "2×", 4: "4×", 8: "8×", 16: "≥ 16×"}
NOTES = PLOT + DOUBLING * (len(LEADS) - 1) + 56
AHEAD, BEHIND, FAINT = "#2166ac", "#d95f02", "#666"


def _x(lead: float) -> float:
    least, most = min(LEADS), max(LEADS)
    return PLOT + DOUBLING * math.log2(min(max(lead, least), most) / least)


def _colour(result: RowResult) -> str:
    return BEHIND if result.is_behind else AHEAD


class _Canvas:
    """Draws from the top down."""

    def __init__(self):
        style = {"font-family": "Helvetica, Arial, sans-serif", "font-size": "12", "fill": "#222"}
        self._svg = Element("svg", style, xmlns="http://www.w3.org/2000/svg")
        self.y = 0
        self.add("rect", width="100%", height="100%", fill="white")

    def add(self, tag: str, text: str | None = None, **attributes):
        values = {
            name.replace("_", "-"): value if isinstance(value, str) else f"{value:.4g}"
            for name, value in attributes.items()
        }
        SubElement(self._svg, tag, values).text = text

    def line(self, label: str, note: str = "", **style):
        self.y += LINE
        self.add("text", label, x=14, y=self.y, **style)
        if note:
            self.add("text", note, x=NOTES, y=self.y, fill=FAINT)

    def panel(self, title: str, lines: int):
        self.y += LINE
        self.line(title, font_weight="bold")
        for lead, label in LEADS.items():
            x, colour = _x(lead), "#222" if lead == 1 else "#ddd"
            self.add("text", label, x=x, y=self.y, text_anchor="middle", fill=FAINT)
            self.add("line", x1=x, x2=x, y1=self.y + 5, y2=self.y + 6 + LINE * lines, stroke=colour)

    def finish(self) -> str:
        self._svg.set("viewBox", f"0 0 {WIDTH} {self.y + LINE}")
        indent(self._svg)
        return tostring(self._svg, encoding="unicode") + "\n"


def _bar(canvas: _Canvas, result: RowResult):
    ours, theirs = (number(result.medians[name]) for name in ("whorl", result.best_peer))
    canvas.line(result.row.title, f"{ours} {result.row.measure.unit}; {result.best_peer} {theirs}")
    left, right = sorted((_x(1), _x(result.lead)))
    width = max(right - left, 1.5)
    canvas.add("rect", x=left, y=canvas.y - 11, width=width, height=13, fill=_colour(result))
    canvas.add("text", times(result.lead), x=right + 5, y=canvas.y)


def _dots(canvas: _Canvas, title: str, results: list[RowResult]):
    behind = sum(result.is_behind for result in results)
    canvas.line(title, f"behind in {behind or 'none'} of {len(results)}")
    for result in results:
        x, y = _x(result.lead), canvas.y - 4
        canvas.add("circle", cx=x, cy=y, r=4.5, fill=_colour(result), fill_opacity=0.55)


def chart(outcomes: list[TableResult], facts: Facts) -> str:
    canvas = _Canvas()
    canvas.y += 8
    canvas.line("How many times better whorl is than the best peer in each row", font_size=16)
    canvas.line(", ".join(facts[name] for name in ("processor", "C++ compiler")), fill=FAINT)
    if main := [each for name, each in compared(outcomes).items() if name.startswith(MAIN_ROWS)]:
        canvas.panel("Scheduler, fork-join and echo", len(main))
        for result in main:
            _bar(canvas, result)
        canvas.line("With ready leaves, whorl's leaves are values; the peers' are tasks.", fill=FAINT)
    tables = {each.table.name: rows for each in outcomes if (rows := compared([each]))}
    canvas.panel("Every row that has a peer, by table", len(tables))
    for name, rows in tables.items():
        _dots(canvas, name, list(rows.values()))
    return canvas.finish()
