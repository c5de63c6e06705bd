#!/usr/bin/env python3
"""Soaks the echo server and the TLS proxy on loopback, both at once.

Each takes a burst of connections, and later holds as many while clients talk, come and go, reset
and read slowly, and signals stop and continue it. Every byte is checked. Memory, descriptors and
threads must stay flat, and come back once the clients have gone. The full soak is

    test/samples/soak.py build/release/samples --seconds 600 --connections 10000
"""

import argparse
import os
import random
import resource
import signal
import socket
import ssl
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

MIB = 1 << 20
PATIENCE_SECONDS = 30
ROUND_SECONDS = 0.1
PAUSE_SECONDS = 0.001
SPARE_DESCRIPTORS = 100
WORKERS = 2

# What caches of frames and buffers may hold on to, however few the connections.
CACHE_ALLOWANCE = 24 * MIB
# Spare workers come and go, each with a driver of three descriptors.
THREAD_ALLOWANCE = 4
DESCRIPTOR_ALLOWANCE = 32

PERIOD = 1_000_003
NOISE = memoryview(random.Random(1).randbytes(PERIOD) * 2)


def require(condition, complaint):
    if not condition:
        raise AssertionError(complaint)


class Usage(NamedTuple):
    memory: int
    descriptors: int
    threads: int

    def __str__(self):
        return f"{self.memory / MIB:.1f} MiB, {self.descriptors} descriptors, {self.threads} threads"


class Server:
    """A sample that listens on a free port. `cleanup` kills it if it is still there."""

    def __init__(self, cleanup, *command):
        self.errors = cleanup.enter_context(tempfile.TemporaryFile("a+"))
        words = [*map(str, command), "--port", "0", "--workers", str(WORKERS)]
        self.process = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=self.errors)
        cleanup.enter_context(self.process)
        cleanup.callback(self.process.kill)
        self.port = int(self.process.stdout.readline().rpartition(b":")[2])

    def usage(self):
        account = Path(f"/proc/{self.process.pid}")
        pages = int((account / "statm").read_text().split()[1])
        counts = (len(os.listdir(account / folder)) for folder in ("fd", "task"))
        return Usage(pages * resource.getpagesize(), *counts)

    def interrupt(self):
        """Ends every wait in the kernel early, and makes every worker look stalled."""
        self.process.send_signal(signal.SIGSTOP)
        time.sleep(0.005)
        self.process.send_signal(signal.SIGCONT)

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        status = self.process.wait(PATIENCE_SECONDS)
        self.errors.seek(0)
        resets = "reset by peer", "Broken pipe", "without a TLS close"
        odd = [line for line in self.errors if not any(cause in line for cause in resets)]
        require(status == 0 and not odd, f"ended with status {status}, and said {odd[:20]}")


class Client:
    """A connection that sends its own stretch of the noise, and expects that back."""

    def __init__(self, port, tls, start, tally):
        self.link = socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS)
        self.link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if tls:
            self.link = tls.wrap_socket(self.link, server_hostname="127.0.0.1")
        self.sent = self.checked = start
        self.tally = tally
        tally["connections"] += 1

    def send(self, size):
        self.link.sendall(NOISE[self.sent % PERIOD :][:size])
        self.sent += size

    def send_until_full(self):
        """Sends until the server takes no more, as it must while its echoes are not read."""
        limit = self.sent + 256 * MIB
        self.link.settimeout(0.01)
        with suppress(TimeoutError):
            while self.sent < limit:
                self.sent += self.link.send(NOISE[self.sent % PERIOD :][:16384])
        self.link.settimeout(PATIENCE_SECONDS)
        require(self.sent < limit, "a client that does not read is never held back")

    def check(self, most=sys.maxsize):
        """Reads what the server owes, or `most` bytes of it."""
        end = min(self.sent, self.checked + most)
        while self.checked < end:
            got = self.link.recv(min(end - self.checked, 65536))
            require(got, "the server closed a connection that it owes bytes")
            require(got == NOISE[self.checked % PERIOD :][: len(got)].tobytes(), "a wrong byte")
            self.checked += len(got)
            self.tally["bytes checked"] += len(got)

    def close(self):
        """Ends the conversation properly, which must bring no further byte."""
        self.check()
        if isinstance(self.link, ssl.SSLSocket):
            self.link.unwrap()
        else:
            self.link.shutdown(socket.SHUT_WR)
        require(self.link.recv(1) == b"", "a byte came that was never sent")
        self.link.close()

    def reset(self):
        self.link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.link.close()
        self.tally["resets"] += 1


class Soak:
    def __init__(self, server, tls, connections, options):
        self.server, self.tls, self.connections, self.options = server, tls, connections, options
        self.random = random.Random(options.seed)
        self.tally = Counter()
        self.clients = []
        self.slow_readers = []

    def connect(self):
        client = Client(self.server.port, self.tls, self.random.randrange(PERIOD), self.tally)
        client.send(64)
        client.check()
        return client

    def connect_all(self):
        while len(self.clients) < self.connections:
            self.clients.append(self.connect())

    def talk(self, clients, longest):
        for client in clients:
            client.send(self.random.randint(1, longest))
        for client in clients:
            client.check()
        self.tally["messages"] += len(clients)

    def replace_one(self, end):
        """A client sends a long message, and goes without waiting for the echo."""
        place = self.random.randrange(len(self.clients))
        self.clients[place].send(self.random.randint(1, 65536))
        end(self.clients[place])
        self.clients[place] = self.connect()

    def replace_slow_reader(self):
        if len(self.slow_readers) == 4:
            oldest = self.slow_readers.pop(0)
            oldest.check(self.random.choice([0, sys.maxsize]))
            oldest.reset()
        self.slow_readers.append(self.connect())
        self.slow_readers[-1].send_until_full()
        self.tally["slow readers"] += 1

    def do_round(self, number):
        if number % 50 == 0:
            self.replace_slow_reader()
        for reader in self.slow_readers:
            reader.check(4096)
        self.talk(self.random.sample(self.clients, min(len(self.clients), 100)), 2000)
        for end in Client.close, Client.close, Client.reset:
            self.replace_one(end)
        if number % 5 == 0:
            self.server.interrupt()
            self.tally["signals"] += 2

    def hold_load(self):
        """Gives the server's usage, as seen now and then."""
        rounds = max(round(self.options.seconds / ROUND_SECONDS), 4)
        began, seen = time.monotonic(), []
        for number in range(rounds):
            self.do_round(number)
            time.sleep(max(began + (number + 1) * ROUND_SECONDS - time.monotonic(), 0))
            if number % max(rounds // 100, 1) == 0:
                seen.append(self.server.usage())
        return seen

    def burst(self):
        """All the clients come at once, each with a long message. Gives the usage at its height."""
        self.connect_all()
        self.talk(self.clients, 65536)
        return self.server.usage()

    def leave(self, empty, peak):
        """All go, and so must all but a quarter of the memory that they brought."""
        while self.clients:
            self.clients.pop().close()
            if len(self.clients) % 10 == 0:
                time.sleep(PAUSE_SECONDS)
        while self.slow_readers:
            self.slow_readers.pop().reset()
        time.sleep(min(self.options.seconds / 5, 2))  # So that a long run reports settled figures.
        kept = max((peak.memory - empty.memory) // 4, CACHE_ALLOWANCE)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self.is_within(now := self.server.usage(), empty, kept):
            require(time.monotonic() < deadline, f"went from {empty} to {peak}, and stays at {now}")
            time.sleep(0.05)
        return now

    def is_within(self, later, earlier, memory_allowance):
        return (
            (self.options.sanitized or later.memory <= earlier.memory + memory_allowance)
            and later.descriptors <= earlier.descriptors + DESCRIPTOR_ALLOWANCE
            and later.threads <= earlier.threads + THREAD_ALLOWANCE
        )

    def run(self):
        self.connect().close()
        empty = self.server.usage()
        peak = self.burst()
        after_burst = self.leave(empty, peak)

        self.connect_all()
        seen = self.hold_load()
        quarter = len(seen) // 4
        middle, late = (
            Usage(*map(statistics.median_low, zip(*part)))
            for part in (seen[quarter : 2 * quarter], seen[3 * quarter :])
        )
        growth = max(middle.memory // 20, 4 * MIB)
        require(self.is_within(late, middle, growth), f"grew from {middle} to {late}")

        figures = {
            "clients held": self.connections,
            "with no client": empty,
            "in a burst": peak,
            "after it": after_burst,
            "second quarter of the load": middle,
            "last quarter": late,
            "after it all": self.leave(empty, peak),
        }
        return [f"{name}: {value}" for name, value in (figures | self.tally).items()]


def make_certificate(folder):
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 1"
    names = "-subj /CN=soak -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run([*request.split(), *names.split()], cwd=folder, capture_output=True, check=True)
    return folder / "cert.pem", folder / "key.pem"


def soak_sample(name, options):
    with ExitStack() as cleanup:
        servers, tls = [Server(cleanup, options.samples / "echo_server")], None
        connections = options.connections
        if name == "tls_proxy":
            # It has two sockets for each client, so the limit on open files may allow fewer.
            limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
            connections = min(connections, (limit - SPARE_DESCRIPTORS) // 2)
            cert, key = make_certificate(Path(cleanup.enter_context(tempfile.TemporaryDirectory())))
            tls = ssl.create_default_context(cafile=cert)
            command = [options.samples / name, "--cert", cert, "--key", key]
            command += ["--upstream-port", servers[0].port, "--idle-timeout", 1e6]
            command += ["--grace", 1e6]  # A connection that is left behind keeps it from ending.
            command += ["--max-connections", connections + SPARE_DESCRIPTORS]
            servers.insert(0, Server(cleanup, *command))
        figures = Soak(servers[0], tls, connections, options).run()
        for server in servers:
            server.stop()
        return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("samples", type=Path, help="the folder with echo_server and tls_proxy")
    parser.add_argument("--seconds", type=float, default=0.5, help="how long to hold the load")
    parser.add_argument("--connections", type=int, default=60, help="how many stay open")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--sanitized", action="store_true", help="do not judge memory")
    options = parser.parse_args()
    options.samples = options.samples.resolve()
    if options.connections < 1:
        parser.error("--connections must be at least 1")

    _, limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
    if options.connections + SPARE_DESCRIPTORS > limit:
        parser.error(f"the limit on open files (ulimit -Hn) is {limit}: too low for so many")

    with ProcessPoolExecutor(2) as pool:
        soaks = {n: pool.submit(soak_sample, n, options) for n in ("echo_server", "tls_proxy")}
        for name, soak in soaks.items():
            lines = [f"FAILED: {soak.exception()!r}"] if soak.exception() else soak.result()
            print(name, *lines, sep="\n  ", flush=True)
    return any(soak.exception() for soak in soaks.values())


if __name__ == "__main__":
    sys.exit(main())
