"""Results as they are kept between runs, in JSON, so that a few rows can be run again."""

import json
from dataclasses import asdict, dataclass, field

from .model import Table
from .process import Failure
from .results import RowResult, Runs, TableResult

Facts = dict[str, str]

# Figures that differ in one of these do not belong on one page.
DECISIVE = ("processor", "C++ compiler")


@dataclass
class Store:
    facts: Facts = field(default_factory=dict)
    rows: dict[str, dict[str, Runs]] = field(default_factory=dict)  # By row, then by column.

    @staticmethod
    def from_json(text: str) -> "Store":
        try:
            stored = json.loads(text)
            rows = {
                name: {column: Runs(**runs) for column, runs in columns.items()}
                for name, columns in stored["rows"].items()
            }
            return Store(stored["facts"], rows)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise Failure(f"the stored results cannot be read: {error!r}") from error

    def as_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False) + "\n"

    def add_facts(self, facts: Facts):
        """A fact that has changed keeps both values."""
        for name, fact in facts.items():
            known = self.facts.get(name, fact)
            if name in DECISIVE and known != fact:
                raise Failure(f"the {name} of the stored results is {known}, not {fact}")
            self.facts[name] = "; ".join(dict.fromkeys([*known.split("; "), *fact.split("; ")]))

    def add(self, outcome: TableResult):
        """Replaces whole rows, so that the figures of a row always come from one run."""
        self.rows |= {f"{outcome.table.name}/{each.row.name}": each.runs for each in outcome.rows}

    def outcomes(self, tables: list[Table]) -> list[TableResult]:
        """What it has of these tables."""

        def rows_of(table: Table) -> list[RowResult]:
            found = ((row, self.rows.get(f"{table.name}/{row.name}")) for row in table.rows)
            return [RowResult(row, runs) for row, runs in found if runs]

        return [TableResult(table, rows) for table in tables if (rows := rows_of(table))]

    def forget_outdated(self, tables: list[Table]):
        """Drops the rows that were stored before a change to what they measure."""
        for outcome in self.outcomes(tables):
            for result in outcome.rows:
                try:
                    for column in result.runs:
                        result.samples(column)
                except KeyError:
                    del self.rows[f"{outcome.table.name}/{result.row.name}"]

    def gaps(self, tables: list[Table]) -> list[str]:
        """The rows in which a run failed, or whorl or a packaged peer has not run."""

        def is_whole(name: str, *wanted: str) -> bool:
            columns = self.rows.get(name, {})
            return columns.keys() >= set(wanted) and not any(r.problem for r in columns.values())

        return [
            name
            for table in tables
            for row in table.rows
            if not is_whole(name := f"{table.name}/{row.name}", "whorl", *table.peers_of(row))
        ]
