"""Every table, in the order of the report."""

from . import algorithms, crawl, echo, fork_join, io, mixed, operations, scheduler, simulation, threads

TABLES = [
    *(module.TABLE for module in (scheduler, fork_join, algorithms, threads, echo, mixed, io, crawl)),
    *operations.TABLES,
    simulation.TABLE,
]
