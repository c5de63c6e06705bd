"""Every other public operation, with what one of it costs."""

from dataclasses import replace

from .. import files
from ..jobs import Compilation, Program
from ..model import MILLISECONDS, NS_EACH, Row, Table
from ..variants import CLANG, EVERY_VARIANT, variants_at


def _row(workload, title, size, peers="", *, workers=2, quick=400, **job) -> Row:
    program = Program(workload, workers, size, min(size, quick), **job)
    return Row(workload, title, program, NS_EACH, (), tuple(peers.split()), EVERY_VARIANT)


def _rows(workload, title, *facts, **options):
    """For work among tasks, where the peers too differ between one worker and two."""
    for workers, label in (1, "1 worker"), (2, "2 workers"):
        row = _row(workload, f"{title}, {label}", *facts, workers=workers, **options)
        yield replace(row, name=f"{workload}-{workers}", variants=variants_at(workers))


def _once(row: Row, name: str) -> Row:
    """For a size that is a row of its own."""
    return replace(row, name=name, variants=())


def _written_as(workload: str, remark: str, row: Row) -> Row:
    """Another way for whorl to do the work of `row`, beside the same runs of the peers."""
    name, own_job = row.name.replace(row.job.workload, workload), replace(row.job, workload=workload)
    return replace(row, name=name, title=f"{row.title}, {remark}", own_job=own_job)


def _sum_below(size: int) -> int:
    return size * (size - 1) // 2


TASKS = (
    _row("call", "Await a task that returns at once", 3_000_000, "asio"),
    _row("deep", "A level of a chain of 100,000 awaits", 100_000, "asio"),
    _row("throw", "Throw through ten tasks", 2000, "asio"),
    _row("checkpoint", "checkpoint", 10_000_000, "go"),
    _row("generator", "An item of a generator", 3_000_000, "go", expected=_sum_below),
    _row("async_generator", "An item of an async_generator", 2_000_000, "go", expected=_sum_below),
    _row("local_bind", "Bind a task-local, and read it", 1_000_000, "go tokio"),
    _row("local_read", "Read a task-local", 10_000_000, "go tokio"),
    _row("shield", "shield", 1_000_000, "go"),
    _row("cleanup", "with_cleanup", 400_000),
    _row("priority", "with_priority", 200_000),
    _row("stop_token", "cancel_on inside with_stop_token", 200_000),
    _row("callback", "from_callback, called at once", 200_000),
)

_CANCEL = tuple(_rows("cancel", "Cancel a sleeping task, of 100,000", 100_000, "go tokio"))

SCOPES = (
    *_rows("join", "when_all of two that yield", 100_000, "go tokio"),
    *_rows("scope", "Open a scope, spawn a task and await it", 100_000, "go tokio"),
    *_rows("race", "race of a sleep and a yield", 40_000, "go tokio"),
    _row("first_ok", "first_ok of the same", 40_000),
    *_CANCEL,
    *(_written_as("cancel_attempt", "without a throw", row) for row in _CANCEL),
    *_rows("cancel_one", "Spawn a sleeper, cancel it and await it", 10_000, "go tokio"),
    _row("supervise", "A supervised task that throws", 20_000, "go"),
    *_rows("for_each", "for_each, 16 at a time, each yielding", 400_000, "go tokio"),
    _row("work_list", "The same over a work_list that grows", 200_000),
    *_rows("large_frames", "A leaf of a tree of 16 KiB frames", 400_000, "tbb"),
    *_rows("unbalanced", "A leaf of a tree that splits 1 to 99", 1_000_000, "tbb"),
)

RUNTIME = (
    _row("start_stop", "Start a runtime, run a task and stop", 100, "tokio asio", quick=5),
    *_rows("submit", "submit from outside, not waiting", 100_000, "tokio asio"),
    _row("submit_wait", "submit from outside, and wait", 2000, "tokio asio"),
    _row("block_on", "block_on a task that returns at once", 2000, "tokio"),
    _row("outside_send", "Send to a task from outside", 400_000, "tokio", expected=_sum_below),
    _row("submit_after", "submit_after 1 ms", 50_000),
    _row("serial", "A job of a serial executor", 50_000, "asio"),
    _row("blocking", "A blocking call, one at a time", 2000, "tokio"),
    _row("blocking_many", "A blocking call, 100 at a time", 20_000, "tokio"),
    _row("blocking_executor", "submit to a blocking_executor, not waiting", 20_000, "tokio"),
    _row("periodic", "A run of submit_at_fixed_rate that is due", 20_000),
    _row("stats", "stats", 200_000),
    _row("dump", "A task in a dump of 10,000", 10_000, "go"),
    _row("task_chain", "current_task_chain", 2000),
    _row("traced", "A yield while a trace is recorded", 100_000),
    Row("compile", "Compile an echo server, with -O2", Compilation(), MILLISECONDS, (), ("asio",), (CLANG,)),
)

TIME = (
    *_rows("timers", "A task that sleeps up to 10 ms, of 100,000", 100_000, "go tokio"),
    _once(_row("timers", "The same, of 1M, 2 workers", 1_000_000, "go tokio"), "timers-million"),
    *_rows("expire", "A timeout that expires, of 50,000", 50_000, "go tokio"),
    _row("short_sleep", "A sleep of 100 µs", 100, "go tokio", quick=5),
    _row("deadline", "with_deadline, met at once", 500_000, "go tokio"),
    _row("interval", "A tick that is already due", 400_000, "tokio"),
    _row("retry", "retry, with success at once", 500_000),
    _row("rate_limit", "A token of a rate_limiter, among 100 tasks", 200_000),
)

LOCKS = (
    *_rows("semaphore", "100 tasks yield holding one of 10 permits", 200_000, "go tokio"),
    *_rows("shared_mutex", "100 tasks under a shared_mutex, a tenth writing", 400_000, "go tokio"),
    *_rows("condition", "Hand a turn over by a condition_variable", 200_000, "go"),
    *_rows("event", "Hand a turn over by an event", 400_000, "tokio"),
    *_rows("latch", "Release a waiter of a latch, of 100,000", 100_000, "go"),
    *_rows("barrier", "An arrival at a barrier of 100", 400_000, "tokio"),
    *_rows("once", "100 tasks read a once", 4_000_000, "go tokio"),
    _row("wait_group", "add, done and wait", 1_000_000, "go"),
)

CHANNELS = (
    *_rows("unbuffered", "A value through an unbuffered channel", 400_000, "go"),
    *_rows("unbounded", "A value through an unbounded channel", 1_000_000, "tokio"),
    *_rows("many_to_many", "Four senders, four receivers, capacity 64", 1_000_000, "go"),
    _row("batch", "A value received in batches", 1_000_000),
    _row("try_send", "try_send and try_receive", 2_000_000, "go tokio"),
    _row("closed_send", "A send that fails, as a result", 1_000_000, "tokio"),
    *_rows("select", "select between two channels", 400_000, "go tokio"),
    *_rows("select_timeout", "select between a channel and a sleep", 200_000, "go tokio"),
    _row("oneshot", "Make a oneshot, send and receive", 400_000, "go tokio"),
    *_rows("broadcast", "A value to one of four readers", 1_000_000, "go"),
    *_rows("watch", "Hand a turn over by a watch", 200_000, "tokio"),
)

STREAMS = (
    *_rows("pipe", "Round trip over two pipes", 4000, "go"),
    *_rows("unix", "Round trip over a Unix socket", 4000, "go tokio"),
    _row("memory_stream", "Round trip over a memory stream", 100_000, "go tokio"),
    _row("connect", "Connect, accept and close", 1000, "go tokio", quick=20),
    _row("buffered_write", "A buffered write of 16 B", 2_000_000, "go"),
    _row("stream_copy", "Copy 64 KiB between sockets", 1000, "go", quick=20),
    _row("process", "Run a program and collect its output", 40, "go", quick=2),
    _row("signal", "Raise a signal and wait for it", 2000, "go"),
    _row("resolve", "Look a name up", 200, "go", quick=5, prepare=files.write_dns_port),
    _row("read_at", "read_at of 4 KiB", 50_000, "go", prepare=files.write_small_files),
    _row("write_at", "write_at of 4 KiB", 2000, "go"),
    _row("write_file", "write_file, atomic and synced", 20, "go", quick=2),
    _row("stat", "stat", 2000, "go", prepare=files.write_small_files),
    _row("list", "An entry of a listing of 1,000", 50_000, "go", quick=1000, prepare=files.write_small_files),
    _row("names", "Make, rename and remove a directory", 400, "go", quick=5),
)

TABLES = (
    Table("tasks", "Tasks and generators, on two workers", (), TASKS),
    Table("scopes", "Scopes, cancellation and awkward trees", (), SCOPES),
    Table("runtime", "The runtime from outside, on two workers", (), RUNTIME),
    Table("time", "Timers", (), TIME),
    Table("locks", "Locks", (), LOCKS),
    Table("channels", "Channels", (), CHANNELS),
    Table("streams", "Streams, processes, names and files", (), STREAMS),
)
