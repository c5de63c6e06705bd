"""A progress bar on standard error, shown only on a terminal."""

import shutil
import sys
import time

WIDTH = 24


class Progress:
    """Use it in a `with` block, which wipes the bar."""

    def __init__(self, steps: int):
        self._steps = steps
        self._begun = 0
        self._start = time.monotonic()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.wipe()

    def wipe(self):
        """Clears the line for other output, until the next step."""
        self._show("")

    def step(self, label: str):
        bar = "█" * (WIDTH * self._begun // self._steps)
        self._begun += 1
        minutes, seconds = divmod(int(time.monotonic() - self._start), 60)
        self._show(f"{bar:░<{WIDTH}} {self._begun}/{self._steps} {minutes}:{seconds:02} {label}")

    @staticmethod
    def _show(line: str):
        if sys.stderr.isatty():
            columns = shutil.get_terminal_size().columns
            print(f"\r{line[: columns - 1]}\x1b[K", end="", file=sys.stderr, flush=True)
