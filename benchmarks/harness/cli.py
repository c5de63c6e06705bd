"""Runs whorl beside its peers, installing and building what is missing, and prints the ratios.

The exit status is 1 if a contender cannot be built or gives a wrong result. A missed target is
reported, and does not change it.
"""

import argparse
import resource
import signal
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from . import pages, report
from .contenders import ROOT, Contender, Preset, echo_load, packaged, slow_site, whorl
from .jobs import Server, Setting
from .model import Table
from .process import Failure
from .runner import Runner, build
from .store import Store
from .tables import TABLES
from .variants import CLANG, EVERY_VARIANT, VARIANTS, WITH_CLANG, Variant

PRESETS = {"gcc": "release", "clang": "clang"}
RESULTS = ROOT / "build/results"


class UsageError(Exception):
    """The command line names something that does not exist."""


def _guest(text: str) -> Contender:
    name, _, path = text.partition("=")
    if not name or not Path(path).is_file():
        raise argparse.ArgumentTypeError(f"'{text}' is not NAME=PATH with the path of a program")
    return Contender(name, [Path(path).resolve()])


def _fact(text: str) -> tuple[str, str]:
    name, _, fact = text.partition("=")
    if not name or not fact:
        raise argparse.ArgumentTypeError(f"'{text}' is not NAME=TEXT")
    return name, fact


def _variants(text: str) -> list[Variant]:
    names = VARIANTS if text == "all" else [] if text == "none" else text.split(",")
    if unknown := [name for name in names if name not in VARIANTS]:
        known = ", ".join(VARIANTS)
        raise argparse.ArgumentTypeError(f"'{unknown[0]}' is not all, none or one of {known}")
    return [VARIANTS[name] for name in names]


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive number")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="scripts/compare", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", metavar="TABLE[/ROW]", help="rows whose name starts so (default: all)")
    add("--list", action="store_true", help="print the rows' names, and run nothing")
    add("--only", metavar="A,B", type=lambda text: text.split(","), help="these contenders alone")
    add(
        "--peer",
        metavar="NAME=PATH",
        type=_guest,
        action="append",
        default=[],
        help=f"one more contender; NAME{WITH_CLANG}=PATH adds its build with clang",
    )
    add("--fact", metavar="NAME=TEXT", type=_fact, action="append", default=[], help="to record")
    add(
        "--vary",
        metavar="A,B",
        type=_variants,
        help=f"also run whorl so: {', '.join(VARIANTS)} (default: all for a whole page, else none)",
    )
    add("--compiler", choices=PRESETS, default="gcc", help="for all C++ (default: gcc)")
    add("--rounds", metavar="N", type=_positive, default=5, help="runs of each (default: 5)")
    add("--quick", action="store_true", help="one tiny run of each: checks results, not times")
    add("--no-build", action="store_true", help="use the programs as they are")
    add("--output", metavar="FOLDER", type=Path, default=RESULTS, help="(default: build/results)")
    add("--merge", action="store_true", help="keep the stored results of all other rows")
    add("--no-run", action="store_true", help="only write the pages, from the stored results")
    add("--publish", action="store_true", help="rewrite docs/results.{md,svg} and README's figures")
    return parser


def _select_variants(args, tables: list[Table]) -> list[Variant]:
    is_for_a_whole_page = args.merge or not (args.rows or args.only or args.quick)
    asked = args.vary if args.vary is not None else EVERY_VARIANT if is_for_a_whole_page else []
    used = {each for table in tables for row in table.rows for each in table.variants_of(row)}
    used -= {CLANG} if args.compiler == "clang" else set()
    return [variant for variant in asked if variant in used]


def _select_tables(prefixes: list[str]) -> list[Table]:
    names = [f"{table.name}/{row.name}" for table in TABLES for row in table.rows]
    for prefix in prefixes:
        if not any(name.startswith(prefix) for name in names):
            raise UsageError(f"no row's name starts with '{prefix}'; --list prints them")
    wanted = tuple(prefixes or [""])
    return [
        replace(table, rows=rows)
        for table in TABLES
        if (rows := tuple(r for r in table.rows if f"{table.name}/{r.name}".startswith(wanted)))
    ]


def _select_contenders(args, preset: Preset, tables: list[Table]) -> list[Contender]:
    known = packaged(preset)
    for name in args.only or []:
        if name not in known and all(guest.name != name for guest in args.peer):
            raise UsageError(f"no contender is called '{name}'; there are {', '.join(known)}")
    needed = {"whorl"}.union(*(table.peers_of(row) for table in tables for row in table.rows))
    needed -= {guest.name for guest in args.peer}
    return [each for name, each in known.items() if name in needed and name in (args.only or known)]


def _select_guests(args) -> list[Contender]:
    """Where clang builds everything, a guest's second build takes the place of its first."""
    if args.compiler != "clang":
        return args.peer
    seconds_last = sorted(args.peer, key=lambda guest: guest.name.endswith(WITH_CLANG))
    by_name = {guest.name.removesuffix(WITH_CLANG): guest for guest in seconds_last}
    return [replace(guest, name=name) for name, guest in by_name.items()]


def _measure(args, tables: list[Table], store: Store) -> bool:
    """Adds to `store`, and saves it after each table. Gives whether all went well."""
    preset = Preset(PRESETS[args.compiler])
    contenders = _select_contenders(args, preset, tables)
    variants = _select_variants(args, tables)
    presets = [preset]
    has_clang_rows = any(row.with_clang for table in tables for row in table.rows)
    if CLANG in variants or (has_clang_rows and args.compiler != "clang" and not args.quick):
        presets.append(Preset(PRESETS["clang"]))
        contenders.append(whorl(presets[-1], CLANG.contender))

    serves = any(isinstance(row.job, Server) for table in tables for row in table.rows)
    tools = [echo_load(preset)] if serves else []
    tools += [slow_site(preset)] if any(table.name == "crawl" for table in tables) else []
    unbuilt = {} if args.no_build else build([*contenders, *tools])
    for name, failure in unbuilt.items():
        print(f"{name} could not be built, and is left out: {failure}\n", file=sys.stderr)
    if unbuilt.keys() & {"whorl", CLANG.contender, *(tool.name for tool in tools)}:
        raise Failure("nothing was run")
    contenders = [each for each in contenders if each.name not in unbuilt]

    guests = _select_guests(args)
    named = {guest.name.removesuffix(WITH_CLANG): "given with `--peer`" for guest in guests}
    store.add_facts(report.conditions(presets, contenders, args.rounds) | named | dict(args.fact))
    runner = Runner(contenders, 1 if args.quick else args.rounds, guests, variants)
    outcomes = []
    with tempfile.TemporaryDirectory(prefix="files-", dir=args.output) as folder:
        setting = Setting(Path(folder).resolve(), preset.program("echo_load"), args.quick)
        for outcome in runner.run(tables, setting):
            if outcome.contenders:
                outcomes.append(outcome)
                print(report.table_markdown(outcome, args.quick), flush=True)
                store.add(outcome)
                if not args.quick:
                    pages.save(store, args.output)
    if not outcomes:
        raise UsageError("none of these contenders takes part in these rows")
    return not unbuilt and not any(outcome.failed for outcome in outcomes)


def _compare(args, tables: list[Table]) -> int:
    if args.quick and (args.merge or args.no_run or args.publish):
        raise UsageError("--quick has no figures to merge or publish")
    if args.publish and (args.rows or args.only) and not (args.merge or args.no_run):
        raise UsageError("--publish needs every row: run them all, or add --merge")
    args.output.mkdir(parents=True, exist_ok=True)
    store = pages.load(args.output) if args.merge or args.no_run else Store()
    if args.no_run and not store.rows:
        raise Failure(f"{args.output} has no stored results")
    went_well = args.no_run or _measure(args, tables, store)
    if not args.quick:
        print(report.LEGEND, end="\n\n")
        pages.write(store, args.output)
    if args.publish:
        pages.publish(store)
    return int(not went_well)


def main() -> int:
    parser = _parser()
    args = parser.parse_args()
    # As an exception, SIGTERM too ends the contender that is running.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _, most_descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_descriptors, most_descriptors))
    try:
        tables = _select_tables(args.rows)
        if not args.list:
            return _compare(args, tables)
        for table in tables:
            for row in table.rows:
                print(f"{table.name + '/' + row.name:32} {row.title}")
        return 0
    except UsageError as error:
        parser.error(str(error))
    except (Failure, OSError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
