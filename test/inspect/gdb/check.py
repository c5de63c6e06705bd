"""Runs the gdb script on a live process, and on a core file of it. Arguments: script, subject."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

EXPECTED = r"""runtime 1: 1003 tasks
- shop::open: waiting in whorl::detail::scope_state
    in shop::open \(subject.cpp:40\)
  - up to 1 more: ready, and yet to wait for anything
  - shop::cashier: waiting in whorl::\S+, with a deadline
      in shop::cashier \(subject.cpp:24\)
  - shop::porter: running
      in shop::trip \(subject.cpp:\d+\)
      in shop::porter \(subject.cpp:\d+\)
  - 1000 x shop::customer: waiting in whorl::detail::sleep_for_operation
      in shop::browse \(subject.cpp:16\)
      in shop::customer \(subject.cpp:20\)
"""


def check(what: str, script: str, arguments: list) -> None:
    session = subprocess.run(
        ["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-x", script, *arguments],
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=60, check=False)
    if not re.search(EXPECTED, session.stdout):
        sys.exit(f"The tree of {what} is not as expected:\n{session.stdout}")


def main(script: str, subject: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        core = Path(folder, "core")
        check("a live process", script,
              ["-ex", "run", "-ex", "whorl-tasks", "-ex", f"gcore {core}", subject])
        check("a core file", script, ["-ex", "whorl-tasks", subject, str(core)])


if __name__ == "__main__":
    main(*sys.argv[1:])
