"""Checks that need only the compiler.

usage: check_sources.py headers|links|manual|mistakes|refusals|traps ROOT COMPILER
"""

import functools
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CHECK, ROOT, COMPILER = sys.argv[1], Path(sys.argv[2]), sys.argv[3]
HEADERS = ROOT / "include"
COMMAND = [COMPILER, "-std=c++20", f"-I{HEADERS}"]


def complaints_about(source: str, *flags: str) -> str:
    """What the compiler says if it refuses the source, or else nothing."""
    command = [*COMMAND, "-fsyntax-only", *flags, "-xc++", "-"]
    done = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    return done.stderr if done.returncode != 0 else ""


def precompile(header: str, folder: str) -> list[str]:
    """Gives the flags that include the header, ready parsed."""
    prelude = Path(folder, Path(header).name)
    prelude.write_text(f"#include <{header}>\n", encoding="utf-8")
    subprocess.run([*COMMAND, "-xc++-header", prelude, "-o", f"{prelude}.gch"], check=True)
    return ["-include", str(prelude)]


@functools.cache
def included_by(header: Path) -> frozenset[str]:
    names = re.findall(r"^#include <(whorl/.*)>", header.read_text(encoding="utf-8"), re.M)
    return frozenset(names).union(*(included_by(HEADERS / name) for name in names))


def header_stands_alone(header: Path) -> str:
    """It is given only a prelude that it includes anyway, so a missing include still shows."""
    flags = next((preludes[name] for name in preludes if name in included_by(header)), [])
    return complaints_about(f'#include "{header}"\n', *flags)


def page_compiles(page: Path) -> str:
    """Each block goes in a namespace inside that of the block before, whose names it may use."""
    text = page.read_text(encoding="utf-8")
    blocks = list(re.finditer(r"^```cpp\n(.*?)^```", text, re.M | re.S))
    if not blocks:
        return ""
    include = re.compile(r"^#include.*$", re.M)
    source = [line for block in blocks for line in include.findall(block[1])]
    source.append("using namespace std::chrono_literals;")
    for block in blocks:
        line = text.count("\n", 0, block.start(1)) + 1
        source += ["namespace next {", f'#line {line} "{page}"', include.sub("", block[1])]
    return complaints_about("\n".join(source) + "}" * len(blocks), *preludes["whorl/whorl.hpp"])


def mistake_is_refused(mistake: Path) -> str:
    """The first line holds the message that the compiler must give, and may say which compiler.
    Without the mistake, the file must compile."""
    source = mistake.read_text(encoding="utf-8")
    only_gcc_12, message = re.match(r"// Refused( by g\+\+ 12)?: (.*)", source).groups()
    is_gcc_12 = not complaints_about("static_assert(__GNUC__ == 12);")
    said = complaints_about(source, "-DMISTAKE")
    if only_gcc_12 and not is_gcc_12:
        return said
    return complaints_about(source) if message in said else f"{mistake}: not refused\n{said}"


def mistakes_get_advice(mistakes: Path) -> str:
    """The advice is a comment on a line that the compiler quotes, or else part of its message."""
    source = mistakes.read_text(encoding="utf-8")
    no_limit = "-fmax-errors=0" if complaints_about("", "-ferror-limit=0") else "-ferror-limit=0"
    said = complaints_about(re.sub("// Refused: .*", "", source), "-Wall", no_limit)
    faults = []
    for number, line in enumerate(source.splitlines(), start=1):
        if advice := line.partition("// Refused: ")[2]:
            diagnostic = rf"^<stdin>:{number}:\d+: (error|warning): (.*\n){{1,6}}"
            first_lines = re.search(diagnostic, said, re.M)
            if not first_lines or advice not in first_lines[0]:
                faults.append(f"{mistakes}:{number}: the compiler does not say: {advice}")
    return "\n".join(faults)


TRAPS = {
    r" \? [^;]*\bco_await\b": "g++ 12 miscompiles co_await inside ?:",
    r"\bauto&* \[[^;=]*\] =\s+co_await\b": "g++ 15 and 16 mishandle a binding of co_await",
    r"\busing [\w:]+operator (new|delete)\b": "clang 21 and 22 crash on a promise that has this",
    r"\b(CHECK|REQUIRE)\w*\([^;{]*\bco_await\b": "an assertion may evaluate its argument twice",
    r"\batomic_thread_fence\b": "ThreadSanitizer ignores a fence; order the atomic operations",
    r"no_sanitize(?!_address)|__tsan_default_suppressions": "no race may be suppressed",
}


def avoids_traps(file: Path) -> str:
    """What compiles, and then goes wrong under some compiler or blinds some tool."""
    code = re.sub(r'"(\\.|[^"\\\n])*"|//.*', "", file.read_text(encoding="utf-8"))
    return "\n".join(f"{file}:{len(code[:found.end()].splitlines())}: {reason}"
                     for trap, reason in TRAPS.items() for found in re.finditer(trap, code))


def prose_of(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def links_lead_somewhere(page: Path) -> str:
    """Each link within the project names a file that exists, and one of its headings if any."""
    faults = []
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose_of(page)):
        target = page.parent / path if path else page
        headings = re.findall(r"^#+ (.*)", prose_of(target), re.M) if anchor and target.exists() else []
        anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
        if not target.exists() or (anchor and anchor not in anchors):
            faults.append(f"{page}: the link to {path}#{anchor} leads nowhere")
    return "\n".join(faults)


CHECKS = {
    "headers": (header_stands_alone, HEADERS.rglob("*.hpp")),
    "links": (links_lead_somewhere, [page for folder in (".", "docs", "benchmarks")
                                     for page in (ROOT / folder).glob("*.md")]),
    "manual": (page_compiles, [ROOT / "README.md", *ROOT.glob("docs/*.md")]),
    "mistakes": (mistakes_get_advice, [ROOT / "test/build/common_mistakes.cpp"]),
    "refusals": (mistake_is_refused, ROOT.glob("test/build/refusals/*.cpp")),
    "traps": (avoids_traps, [file for folder in ("include", "lib", "samples", "test")
                             for file in (ROOT / folder).rglob("*.[ch]pp")]),
}
# Headers that most of a check's sources include, the largest first.
PRELUDES = {
    "headers": ["whorl/core/task.hpp", "whorl/core/waiter.hpp"],
    "manual": ["whorl/whorl.hpp"],
}

with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
    preludes = {header: precompile(header, scratch) for header in PRELUDES.get(CHECK, [])}
    verdicts = list(pool.map(*CHECKS[CHECK]))
faults = [verdict for verdict in verdicts if verdict]
print(*faults, f"{len(verdicts) - len(faults)} passed, {len(faults)} failed", sep="\n")
sys.exit(1 if faults or not verdicts else 0)
