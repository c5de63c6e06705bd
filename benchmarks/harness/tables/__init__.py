"""Every table, in the order of the report. A new one is a module here that defines `TABLE`."""

from . import algorithms, crawl, echo, fork_join, io, mixed, scheduler, simulation, threads

TABLES = [
    module.TABLE
    for module in (scheduler, fork_join, algorithms, threads, echo, mixed, io, crawl, simulation)
]
