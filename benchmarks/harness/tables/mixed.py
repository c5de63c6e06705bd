from .. import files
from ..jobs import Program, Server
from ..model import MICROSECONDS, P99, AtMost, Measure, Row, Table, Times

_readers = Program(
    "file_readers", 2, 1000, 100, files.small_files_sum, prepare=files.write_small_files
)

TABLE = Table(
    "mixed",
    "Mixed load, on two workers",
    peers=("go",),
    rows=(
        Row(
            "late-fork-join",
            "p99 lateness of a 1 ms sleep beside fork-join",
            Program("late_fork_join", 2, 500, 5),
            P99,
            (Times(2, "go"),),
        ),
        Row(
            "late-spin",
            "p99 lateness beside tasks that never yield",
            Program("late_spin", 2, 100, 5),
            P99,
            (Times(8, "go"),),
        ),
        Row("echo", "p99 round trip of an echo", Server(workers=2, rate=1000), P99),
        Row(
            "echo-sort",
            "p99 round trip beside a sort on every core",
            Server("echo_sort", workers=2, rate=1000, seconds=1),
            P99,
        ),
        Row(
            "stdin",
            "1,000 tasks waiting on standard input",
            Program("stdin_waiters", 2, 1000, 100, lambda n: n * ord("x"), feed=lambda n: "x" * n),
            Measure("more threads", lambda m: m["extra_threads"]),
            (AtMost(4),),
        ),
        Row(
            "files-threads",
            "1,000 tasks each reading a file",
            _readers,
            Measure("threads", lambda m: m["threads"]),
            (AtMost(11),),
        ),
        Row("files-time", "The time that those take", _readers, MICROSECONDS, (Times(1, "go"),)),
    ),
)
