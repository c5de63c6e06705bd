"""An SVG bar chart of whorl's lead over the best peer, on a logarithmic scale."""

import math
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from .report import times
from .results import TableResult

WIDTH, LABELS, TOP, LINE, DOUBLING = 900, 410, 64, 20, 70
LEADS = (0.25, 0.5, 1, 2, 4, 8, 16)
COLOURS = {"met": "#1b7837", "met in part": "#7fbf7b", "missed": "#e08214", "": "#8c8c8c"}


def _x(lead: float) -> float:
    return LABELS + DOUBLING * math.log2(min(max(lead, LEADS[0]), LEADS[-1]) / LEADS[0])


def _add(svg: Element, tag: str, text: str | None = None, **attributes):
    values = {
        name.replace("_", "-"): value if isinstance(value, str) else f"{value:.4g}"
        for name, value in attributes.items()
    }
    SubElement(svg, tag, values).text = text


def _frame(height: int) -> Element:
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {WIDTH} {height}")
    svg.attrib |= {"font-family": "sans-serif", "font-size": "12", "fill": "#222"}
    _add(svg, "rect", width=WIDTH, height=height, fill="white")
    _add(svg, "text", "whorl's lead over the best peer", x=12, y=24, font_size=16)
    for index, (verdict, colour) in enumerate(COLOURS.items()):
        x = LABELS + 120 * index
        _add(svg, "rect", x=x, y=14, width=12, height=12, fill=colour)
        _add(svg, "text", verdict or "no target", x=x + 16, y=24)
    for lead in LEADS:
        x, colour = _x(lead), "#222" if lead == 1 else "#ddd"
        _add(svg, "line", x1=x, x2=x, y1=TOP - 8, y2=height - 8, stroke=colour)
        _add(svg, "text", f"{lead}×", x=x, y=TOP - 14, text_anchor="middle")
    return svg


def chart(outcomes: list[TableResult], facts) -> str:
    groups = [
        (outcome.table.title, rows)
        for outcome in outcomes
        if (rows := [result for result in outcome.rows if result.lead is not None])
    ]
    svg = _frame(TOP + LINE * (1 + sum(1 + len(rows) for _, rows in groups)))
    y = TOP
    for title, rows in groups:
        y += LINE
        _add(svg, "text", title, x=12, y=y, font_weight="bold")
        for result in rows:
            y += LINE
            left, right = sorted((_x(1), _x(result.lead)))
            colour = COLOURS[result.verdict]
            _add(svg, "text", result.row.title, x=24, y=y)
            _add(svg, "rect", x=left, y=y - 11, width=max(right - left, 2), height=14, fill=colour)
            _add(svg, "text", times(result.lead), x=right + 6, y=y)
    indent(svg)
    return tostring(svg, encoding="unicode") + "\n"
