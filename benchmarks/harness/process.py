"""A child process that is pinned to cores, watched, and always ended."""

import os
import re
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

PATIENCE_SECONDS = 120


class Failure(Exception):
    """A contender could not be built, broke the contract or gave a wrong result."""


@dataclass(frozen=True)
class Usage:
    """What a process has used so far."""

    at: float
    cpu_seconds: float
    user_seconds: float
    switches: int
    resident_bytes: int


class Process:
    """Use it in a `with` block, which kills the process if it is still there."""

    def __init__(self, command, cores: slice, folder: Path, environment=None):
        allowed = sorted(os.sched_getaffinity(0))
        pinned = ",".join(map(str, allowed[cores] or allowed))
        self.name = Path(command[0]).name
        self._errors = tempfile.TemporaryFile("w+", errors="replace")
        self._child = subprocess.Popen(
            ["taskset", "--cpu-list", pinned, *map(str, command)],
            cwd=folder,
            env=os.environ | (environment or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            text=True,
        )
        self.id = self._child.pid
        self._watchdog = threading.Timer(PATIENCE_SECONDS, self._child.kill)
        self._watchdog.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._watchdog.cancel()
        with self._errors, suppress(BrokenPipeError), self._child:
            self._child.kill()

    def expect(self, pattern: str) -> re.Match:
        """Reads the next line, which must match."""
        line = self._child.stdout.readline()
        if not line:
            self.wait()
        if match := re.fullmatch(pattern, line.rstrip("\n")):
            return match
        raise Failure(f"{self.name} printed {line!r} where {pattern!r} was due")

    def skip_past(self, start: str):
        """Reads up to and including the first line that starts so."""
        if not any(line.startswith(start) for line in self._child.stdout):
            self.wait()
            raise Failure(f"{self.name} printed no line that starts with {start!r}")

    def report(self) -> dict[str, float]:
        """Reads a line of `name=number` pairs."""
        pairs = self.expect(r"result=\d+( \w+=-?[\d.]+([eE][-+]?\d+)?)*")[0].split()
        return {
            name: int(value) if name == "result" else float(value)
            for name, value in (pair.split("=") for pair in pairs)
        }

    def write(self, text: str):
        self._child.stdin.write(text)
        self._child.stdin.flush()

    def wait(self):
        """Waits for the process to end, which it must do with success."""
        if status := self._child.wait():
            self._errors.seek(0)
            cause = f"status {status}"
            if self._watchdog.finished.is_set():
                cause = f"no end after {PATIENCE_SECONDS} s"
            raise Failure(f"{self.name} failed ({cause}): {self._errors.read(2000).strip()}")

    def require_running(self):
        if self._child.poll() is not None:
            self.wait()
            raise Failure(f"{self.name} ended early")

    def status(self, field: str) -> int:
        """A number from the kernel's account of the process, or 0 once it has ended."""
        with suppress(OSError):
            account = Path(f"/proc/{self._child.pid}/status").read_text()
            if found := re.search(rf"{field}:\s*(\d+)", account):
                return int(found[1])
        return 0

    def usage(self) -> Usage:
        self.require_running()
        pid = self._child.pid
        switches = 0
        for status in Path(f"/proc/{pid}/task").glob("*/status"):
            with suppress(OSError):  # The thread has just ended.
                switches += sum(map(int, re.findall(r"ctxt_switches:\s*(\d+)", status.read_text())))
        # Linux names another process's clocks so: 1 is its user time, 2 its exact total.
        user, total = (time.clock_gettime(~pid << 3 | clock) for clock in (1, 2))
        return Usage(time.monotonic(), total, user, switches, self.status("VmRSS") * 1024)
