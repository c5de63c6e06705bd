"""The ways to run a workload: a program that times itself, and a server or proxy under load."""

import socket
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from .contenders import NGINX, Contender, output_of
from .process import Failure, Process
from .user_time import UserTime

Metrics = Mapping[str, float]

LISTENING = r"listening on 127\.0\.0\.1:(\d+)"


@dataclass(frozen=True)
class Setting:
    """What all the runs of a comparison share."""

    folder: Path
    echo_load: Path
    quick: bool


@dataclass(frozen=True, eq=False)
class Program:
    """`program WORKLOAD WORKERS SIZE`, whose result must be `expected(size)`."""

    workload: str
    workers: int
    size: int
    quick_size: int
    expected: Callable[[int], int] | None = lambda size: size  # None if the result is the figure.
    sizes: Mapping[str, int] = field(default_factory=dict)  # For contenders that need their own.
    cores: int = 2
    environment: Mapping[str, str] = field(default_factory=dict)
    prepare: Callable[[Path, int], None] | None = None  # Writes the files that it reads.
    verify: Callable[[Path], None] | None = None  # Checks the files that it wrote.
    feed: Callable[[int], str] | None = None  # Its standard input, once it prints "ready".
    items: Callable[[int], int] = lambda size: size  # How much work a size is.
    tenfold_size: int | None = None  # The size for ten times the items, if not ten times this.

    def run(self, contender: Contender, setting: Setting) -> Metrics:
        size = self.quick_size if setting.quick else self.sizes.get(contender.name, self.size)
        if self.prepare:
            self.prepare(setting.folder, size)
        command = contender.command(self.workload, self.workers, size)
        with Process(command, slice(self.cores), setting.folder, self.environment) as program:
            if self.feed:
                program.expect("ready")
                program.write(self.feed(size))
            metrics = program.report()
            program.wait()
        if self.expected and metrics["result"] != self.expected(size):
            raise Failure(f"the result is {metrics['result']}, not {self.expected(size)}")
        if self.verify:
            self.verify(setting.folder)
        return metrics | {"size": size, "items": self.items(size)}


@dataclass(frozen=True, eq=False)
class Server:
    """A server, with echo_load as its client. With one worker, each has a core to itself."""

    workload: str = "echo"
    mode: str = "tcp"
    workers: int = 1
    connections: int = 1
    message_bytes: int = 64
    rate: int = 0  # Messages a second; 0 for as many as the server can take.
    seconds: float = 0.5
    silence: float = 0  # Seconds for which to watch the server once the client has stopped.
    environment: Mapping[str, str] = field(default_factory=dict)
    prepare: Callable[[Path], None] | None = None
    sampled: bool = False  # Takes the server's user time finely, which slows it a little.

    def run(self, contender: Contender, setting: Setting) -> Metrics:
        if self.prepare:
            self.prepare(setting.folder)
        if setting.quick:
            brief = replace(
                self,
                connections=min(self.connections, 10),
                seconds=self.seconds / 20,
                silence=self.silence / 20,
                sampled=False,  # Containers tend to forbid it.
            )
            return brief._measure(contender, setting, warm_up=0)
        return self._measure(contender, setting, contender.warm_up if self.seconds else 0)

    def _measure(self, contender: Contender, setting: Setting, warm_up: float) -> Metrics:
        command = contender.command(self.workload, self.workers, 0)
        client_cores = slice(1, 2) if self.workers == 1 else slice(self.workers)
        with Process(command, slice(self.workers), setting.folder, self.environment) as server:
            port = server.expect(LISTENING)[1]
            unloaded = server.usage()
            load = [setting.echo_load, self.mode, port, self.connections, self.message_bytes]
            load += [self.rate, warm_up, self.seconds]
            with Process(load, client_cores, setting.folder) as client:
                try:
                    client.expect("ready")
                    time.sleep(self.silence / 5)  # For the server to settle.
                    before = server.usage()
                    metrics = self._report(client, server)
                except Failure:
                    server.require_running()  # Its last words explain more than the client's.
                    raise
                time.sleep(self.silence)
                after = server.usage()
        return {
            "user_seconds": after.user_seconds - before.user_seconds,
            **metrics,
            "size": self.connections,
            "bytes": after.resident_bytes - unloaded.resident_bytes,
            "cpu_share": (after.cpu_seconds - before.cpu_seconds) / (after.at - before.at),
            "wake_up_rate": max(after.switches - before.switches, 0) / (after.at - before.at),
        }

    def _report(self, client: Process, server: Process) -> Metrics:
        if not self.sampled:
            return client.report()
        with UserTime(server.id) as user_time:
            return client.report() | {"user_seconds": user_time.seconds()}


def _open_port(server: Process) -> int:
    """The port that a server announces, once it takes connections."""
    port = int(server.expect(LISTENING)[1])
    while True:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return port
        server.require_running()
        time.sleep(0.01)


@dataclass(frozen=True, eq=False)
class Proxy:
    """A TLS proxy on one core. wrk and the upstream, an nginx, share the other."""

    prepare: Callable[[Path], None]
    workload: str = "tls_proxy"
    connections: int = 100

    def run(self, contender: Contender, setting: Setting) -> Metrics:
        self.prepare(setting.folder)
        with Process([NGINX, "http", 1, 0], slice(1, 2), setting.folder) as upstream:
            command = contender.command(self.workload, 1, _open_port(upstream))
            with Process(command, slice(1), setting.folder) as proxy:
                load = ["wrk", "-t1", f"-c{self.connections}", "-s", NGINX.with_name("report.lua")]
                load += ["-d1" if setting.quick else "-d2"]
                load += [f"https://127.0.0.1:{_open_port(proxy)}"]
                before = proxy.usage()
                with Process(load, slice(1, 2), setting.folder) as client:
                    client.skip_past("Transfer/sec")
                    metrics = client.report()
                after = proxy.usage()
        if metrics["errors"] or metrics["bytes"] <= metrics["result"] * 1024:
            raise Failure(f"not every request got its 1 KiB: {metrics}")
        return metrics | {
            "size": self.connections,
            "cpu_seconds": after.cpu_seconds - before.cpu_seconds,
        }


@dataclass(frozen=True, eq=False)
class Compilation:
    """The compiler, on one core, which must leave an object file with a `main`."""

    workload: str = "compile"

    def run(self, contender: Contender, setting: Setting) -> Metrics:
        compiled = setting.folder / "compiled.o"
        compiled.unlink(missing_ok=True)
        began = time.monotonic()
        with Process(contender.command(self.workload, 1, 1), slice(1), setting.folder) as compiler:
            compiler.wait()
        seconds = time.monotonic() - began
        if "T main" not in output_of(["nm", compiled]):
            raise Failure("the object file has no main")
        return {"seconds": seconds}


class Job(Protocol):
    """A way to measure a workload."""

    workload: str

    def run(self, contender: Contender, setting: Setting) -> Metrics: ...
