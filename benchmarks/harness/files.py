"""The files that workloads read. Each is written once, and so is in the page cache when read."""

import filecmp
import random
import socket
import struct
import threading
from functools import cache
from pathlib import Path

from .contenders import output_of
from .process import Failure

SMALL_FILES, SMALL_FILE_BYTES = 1000, 4096


@cache
def write_small_files(folder: Path, _size: int):
    (folder / "small").mkdir(exist_ok=True)
    for index in range(SMALL_FILES):
        (folder / "small" / str(index)).write_bytes(bytes([index % 256]) * SMALL_FILE_BYTES)


def small_files_sum(reads: int) -> int:
    return sum(SMALL_FILE_BYTES + index % SMALL_FILES % 256 for index in range(reads))


@cache
def write_large_file(folder: Path, size: int):
    # A period that no buffer size divides, so that a block in the wrong place shows.
    block = random.Random(0).randbytes(1_000_003)
    (folder / "large").write_bytes((block * (size // len(block) + 1))[:size])


def verify_copy(folder: Path):
    copy = folder / "copy"
    same = copy.exists() and filecmp.cmp(folder / "large", copy, shallow=False)
    filecmp.clear_cache()
    copy.unlink(missing_ok=True)
    if not same:
        raise Failure("the copy differs from the original")


HUNDRED_LINES = b"".join(b"x" * (index * 37 % 100) + b"\n" for index in range(100))


@cache
def write_lines(folder: Path, count: int):
    (folder / "lines").write_bytes(HUNDRED_LINES * (count // 100))


def lines_sum(count: int) -> int:
    return sum(len(line) ** 2 for line in HUNDRED_LINES.splitlines()) * (count // 100)


def _answer_queries(server: socket.socket):
    while True:
        query, asker = server.recvfrom(512)
        question = query[12 : query.index(0, 12) + 5]
        wants_ipv4 = question[-4:-2] == b"\0\1"
        record = struct.pack(">HHHIH4B", 0xC00C, 1, 1, 0, 4, 127, 0, 0, 1)
        header = query[:2] + struct.pack(">5H", 0x8580, 1, wants_ipv4, 0, 0)
        server.sendto(header + question + record * wants_ipv4, asker)


@cache
def _name_server_port() -> int:
    server = socket.socket(type=socket.SOCK_DGRAM)
    server.bind(("127.0.0.1", 0))
    threading.Thread(target=_answer_queries, args=[server], daemon=True).start()
    return server.getsockname()[1]


def write_dns_port(folder: Path, _size: int):
    """Names a server, on a thread of the harness, for which every host has one IPv4 address."""
    (folder / "dns_port").write_text(str(_name_server_port()))


@cache
def write_certificate(folder: Path):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 1".split()
    names = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"]
    output_of([*command, *names, "-keyout", folder / "key.pem", "-out", folder / "cert.pem"])
