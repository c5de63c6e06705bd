from .. import files
from ..jobs import Program, Proxy, Server
from ..model import MILLISECONDS, NS_EACH, PER_SECOND, Measure, Row, Table, Times
from ..variants import EPOLL

AHEAD = (Times(1, "go"),)

_small_files = Program(
    "small_files", 2, 50_000, 200, files.small_files_sum, prepare=files.write_small_files
)
_copy = Program(
    "copy", 2, 256 << 20, 3 << 20, prepare=files.write_large_file, verify=files.verify_copy
)
_lines = Program("lines", 2, 4_000_000, 10_000, files.lines_sum, prepare=files.write_lines)
_udp = Server("udp_echo", "udp", connections=32)
_churn = Server("echo", "churn", connections=32)
_tls = Server(
    "tls_echo", "tls", connections=100, message_bytes=1024, prepare=files.write_certificate
)
_proxy = Proxy(files.write_certificate)

TABLE = Table(
    "io",
    "Files, UDP and TLS",
    peers=("go",),
    rows=(
        Row("small-files", "Read a file of 4 KiB", _small_files, NS_EACH, AHEAD),
        Row("copy", "Copy 256 MiB", _copy, MILLISECONDS, AHEAD),
        Row("lines", "Read a line", _lines, NS_EACH, AHEAD),
        Row("udp", "UDP echoes, 32 sockets × 64 B", _udp, PER_SECOND, AHEAD),
        Row("churn", "Connections that echo once and close", _churn, PER_SECOND, AHEAD),
        Row("churn-epoll", "The same, on epoll", EPOLL.of(_churn), PER_SECOND, AHEAD),
        Row("tls", "TLS echoes, 100 connections × 1 KiB", _tls, PER_SECOND, AHEAD),
        Row(
            "proxy",
            "Requests through a TLS proxy, 100 connections × 1 KiB",
            _proxy,
            PER_SECOND,
            (Times(1, "nginx"),),
            peers=("nginx",),
        ),
        Row(
            "proxy-cpu",
            "The proxy's CPU time for each of those",
            _proxy,
            Measure("ns", lambda m: m["cpu_seconds"] * 1e9 / m["result"]),
            peers=("nginx",),
        ),
    ),
)
