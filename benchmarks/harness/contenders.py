"""Who takes part, and how each is installed, built and started."""

import re
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from .process import Failure

ROOT = Path(__file__).resolve().parents[2]
SOURCES = ROOT / "benchmarks/peers"
BUILT = ROOT / "build/peers"
NGINX = SOURCES / "nginx/nginx_bench"

Command = Sequence[str | Path]


def output_of(command: Command) -> str:
    """Runs a command in the project's root; if it fails, so does this, with its last lines."""
    words = list(map(str, command))
    try:
        done = subprocess.run(
            words, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
    except OSError as error:
        raise Failure(f"cannot run {words[0]}: {error.strerror}") from error
    if done.returncode:
        raise Failure("\n".join([f"`{' '.join(words)}` failed:", *done.stdout.splitlines()[-30:]]))
    return done.stdout.strip()


@cache
def _workloads(*program: str | Path) -> list[str]:
    return output_of(program).split()


@dataclass(frozen=True)
class Contender:
    name: str
    program: Command
    steps: Sequence[Command] = ()  # They install and build whatever is missing.
    version: Command = ()
    warm_up: float = 0.1  # Seconds of load before a server is measured.
    # Workloads that another program serves: (workers, size) gives its command.
    elsewhere: Mapping[str, Callable[[int, int], Command]] = field(default_factory=dict)
    more_programs: Sequence[Command] = ()  # Asked, in turn, for what `program` does not list.

    def has(self, workload: str) -> bool:
        return workload in self.elsewhere or self._program_for(workload) is not None

    def command(self, workload: str, workers: int, size: int) -> Command:
        if workload in self.elsewhere:
            return self.elsewhere[workload](workers, size)
        return [*self._program_for(workload), workload, workers, size]

    def _program_for(self, workload: str) -> Command | None:
        programs = (self.program, *self.more_programs)
        return next((each for each in programs if workload in _workloads(*each)), None)


@dataclass(frozen=True)
class Preset:
    """A CMake preset: it gives whorl and the C++ peers the same compiler and flags."""

    name: str

    @property
    def folder(self) -> Path:
        return ROOT / "build" / self.name

    def program(self, target: str) -> Path:
        return self.folder / "benchmarks" / target

    def compiler(self, field: str = "") -> str:
        """The path of its C++ compiler, or with `_ID` or `_VERSION` those; empty if it has none."""
        found = self.folder.glob("CMakeFiles/*/CMakeCXXCompiler.cmake")
        match = re.search(rf'set\(CMAKE_CXX_COMPILER{field} "(.+)"', "".join(map(Path.read_text, found)))
        return match[1] if match else ""

    def compilation(self, name: str) -> Callable[[int, int], Command]:
        """The workload that compiles one of the programs in compile/."""
        options = ["-std=c++20", "-O2", "-I", ROOT / "include", "-c", "-o", "compiled.o"]
        return lambda *_: [self.compiler(), *options, ROOT / f"benchmarks/compile/{name}.cpp"]

    def steps(self, *targets: str) -> list[Command]:
        options = ["-DWHORL_BUILD_BENCHMARKS=ON", "-DWHORL_BUILD_SAMPLES=ON"]
        return [
            [ROOT / "scripts/install"],
            [ROOT / "scripts/install", "clang-19" if self.name == "clang" else "g++"],
            ["cmake", "--preset", self.name, *options],
            ["cmake", "--build", self.folder, "--target", *targets],
        ]


def install(name: str) -> Command:
    return [ROOT / "scripts/install-peers", name]


def echo_load(preset: Preset) -> Contender:
    steps = [install("load"), *preset.steps("echo_load")]
    return Contender("echo_load", [preset.program("echo_load")], steps)


def slow_site(preset: Preset) -> Contender:
    return Contender("slow_site", [preset.program("slow_site")], preset.steps("slow_site"))


def _package_version(package: str) -> Command:
    return ["dpkg-query", "--show", "--showformat=${source:Upstream-Version}", package]


def whorl(preset: Preset, name: str = "whorl") -> Contender:
    def echo_server(workers: int, port: int) -> Command:
        sample = preset.folder / "samples/echo_server"
        return [sample, "--host", "127.0.0.1", "--port", port, "--workers", workers]

    def tls_proxy(workers: int, upstream_port: int) -> Command:
        sample = [preset.folder / "samples/tls_proxy", "--cert", "cert.pem", "--key", "key.pem"]
        return [*sample, "--port", 0, "--upstream-port", upstream_port, "--workers", workers]

    targets = ("whorl_bench", "whorl_operations_bench", "whorl_crawl_bench")
    steps = preset.steps(*targets, "echo_server", "tls_proxy")
    version = ["git", "describe", "--always", "--dirty"]
    program, *more = ([preset.program(target)] for target in targets)
    others = {"echo": echo_server, "echo_large": echo_server, "tls_proxy": tls_proxy}
    others["compile"] = preset.compilation("whorl")
    return Contender(name, program, steps, version, elsewhere=others, more_programs=more)


def _cpp(preset: Preset, name: str, package: str, **elsewhere) -> Contender:
    target = f"{name}_bench"
    steps = [install(name), *preset.steps(target)]
    version = _package_version(package)
    return Contender(name, [preset.program(target)], steps, version, elsewhere=elsewhere)


def _blocking_curl(preset: Preset, name: str, workload: str) -> Contender:
    program = preset.program("curl_bench")
    crawl = {"crawl": lambda workers, pages: [program, workload, workers, pages]}
    version = _package_version("libcurl4-openssl-dev")
    return Contender(name, [program], preset.steps("curl_bench"), version, elsewhere=crawl)


def _go() -> Contender:
    go, program = BUILT / "bin/go", BUILT / "go_bench"
    build = ["env", "CGO_ENABLED=0", "GOTOOLCHAIN=local", go, "build", "-C", SOURCES / "go"]
    build += ["-buildvcs=false", "-o", program]
    return Contender("go", [program], [install("go"), build], [go, "env", "GOVERSION"])


def _tokio() -> Contender:
    build = ["env", "--chdir", SOURCES / "tokio", "cargo", "build", "--release", "--offline"]
    build += ["--target-dir", BUILT / "tokio"]
    program = [BUILT / "tokio/release/tokio_bench"]
    version = _package_version("librust-tokio-dev")
    return Contender("tokio", program, [install("tokio"), build], version)


def _java() -> Contender:
    java, javac, classes = BUILT / "bin/java", BUILT / "bin/javac", BUILT / "classes"
    build = [javac, "-d", classes, *sorted(SOURCES.glob("java/*.java"))]
    program = [java, "-cp", classes, "Main"]
    return Contender("java", program, [install("java"), build], [java, "--version"], warm_up=1)


def packaged(preset: Preset) -> dict[str, Contender]:
    everyone = [
        whorl(preset),
        _cpp(preset, "ring", "liburing-dev"),
        _cpp(preset, "asio", "libboost1.81-dev", compile=preset.compilation("asio")),
        _cpp(preset, "tbb", "libtbb-dev"),
        _cpp(preset, "threads", "libc6-dev"),
        _blocking_curl(preset, "sequence", "crawl_in_sequence"),
        _blocking_curl(preset, "pool", "crawl_on_pool"),
        _tokio(),
        _go(),
        _java(),
        Contender("nginx", [NGINX], [install("nginx")], _package_version("nginx")),
    ]
    return {contender.name: contender for contender in everyone}
