from dataclasses import replace

from ..jobs import Server
from ..model import BYTES_EACH, PER_SECOND, AtMost, Measure, Row, Table, Times
from ..variants import EPOLL

CPU = Measure("µs per s", lambda m: m["cpu_share"] * 1e6)

_many = Server(connections=1000, message_bytes=1024, seconds=1)
_large = Server("echo_large", connections=100, message_bytes=65536, seconds=0.3)
_idle = Server(seconds=0, silence=0.5)

TABLE = Table(
    "echo",
    "Echo over loopback, on one worker",
    peers=("ring", "tokio", "asio", "go", "java"),
    rows=(
        Row(
            "small",
            "Messages, 100 connections × 64 B",
            Server(connections=100),
            PER_SECOND,
            (Times(0.97, "ring"),),
        ),
        Row(
            "many",
            "Messages, 1,000 connections × 1 KiB",
            _many,
            PER_SECOND,
            (Times(0.97, "ring"),),
        ),
        Row(
            "user-time",
            "User-space time for each of those",
            replace(_many, sampled=True),
            Measure("ns", lambda m: m["user_seconds"] * 1e9 / m["result"]),
            (Times(2, "tokio"),),
            peers=("ring", "tokio"),
        ),
        Row(
            "large",
            "Messages, 100 connections × 64 KiB",
            _large,
            PER_SECOND,
            (Times(0.97, "ring"),),
            peers=("ring", "tokio", "asio", "go"),
        ),
        Row(
            "round-trip",
            "Median round trip, one connection",
            Server(seconds=0.2),
            Measure("µs", lambda m: m["p50"] * 1e6),
            (Times(2, "tokio"),),
        ),
        Row(
            "memory",
            "Memory of an idle connection, of 10,000",
            Server(connections=10_000, seconds=0),
            BYTES_EACH,
            (AtMost(1400),),
            peers=("tokio", "asio", "go", "java"),
        ),
        Row(
            "epoll",
            "Messages, 100 connections × 64 B, on epoll",
            EPOLL.of(Server(connections=100)),
            PER_SECOND,
            (Times(1, "asio"),),
            peers=("asio",),
        ),
        Row(
            "epoll-large",
            "Messages, 100 connections × 64 KiB, on epoll",
            EPOLL.of(_large),
            PER_SECOND,
            (Times(1, "asio"),),
            peers=("asio",),
        ),
        Row("idle-cpu", "CPU when idle", _idle, CPU, (AtMost(0),), peers=("tokio", "go")),
        Row(
            "idle-wake-ups",
            "Wake-ups when idle",
            _idle,
            Measure("per s", lambda m: m["wake_up_rate"]),
            (AtMost(0),),
            peers=("tokio", "go"),
        ),
        Row(
            "trickle",
            "CPU at 100 messages/s",
            Server(rate=100),
            CPU,
            (Times(1 / 1.5, "tokio"),),
            peers=("tokio", "go"),
        ),
    ),
)
