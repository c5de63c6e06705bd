from ..jobs import Program
from ..model import PER_SECOND, Row, Table


def _row(name: str, title: str, runs: int) -> Row:
    return Row(f"simulated-{name}", title, Program(f"simulated_{name}", 1, runs, 10), PER_SECOND)


TABLE = Table(
    "simulation",
    "Simulated runs, on one thread",
    peers=(),
    rows=(
        _row("locks", "Four tasks that each take a mutex ten times", 30_000),
        _row("echo", "An echo server, and three clients with five messages each", 5_000),
        _row("day", "A day of one-minute timeouts", 300),
    ),
)
