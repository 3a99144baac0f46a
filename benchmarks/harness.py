"""What the benchmarks share: timing, peers in environments of their own, and rows of results."""

import compileall
import json
import re
import resource
import shutil
import statistics
import subprocess
import sys
import time
import venv
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PEERS = ROOT / "benchmarks" / "peers"


@dataclass(frozen=True)
class Context:
    """Django is set up, with an empty Redis on loopback and a migrated database."""

    port: int  # Tallyboard uses database 0. Peers may use the others.
    folder: Path
    scale: float  # 1 for the stated sizes, less for a quick trial.
    stock_folder: Path  # It may outlast the run.

    def scaled(self, size: int) -> int:
        return max(1, round(size * self.scale))


@dataclass(frozen=True)
class Sample:
    """Repeated measurements. The unit is "s" for seconds, "B" for bytes, or any other word."""

    values: Sequence[float]
    unit: str = "s"

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    def __str__(self) -> str:
        steps = {"s": [(1, "s"), (1e-3, "ms"), (1e-6, "µs")], "B": [(1e6, "MB"), (1e3, "KB"), (1, "B")]}
        sizes = steps.get(self.unit, [(1, self.unit)])
        size, unit = next((step for step in sizes if abs(self.median) >= step[0]), sizes[-1])
        low, middle, high = (
            _digits(value / size) for value in (min(self.values), self.median, max(self.values))
        )
        return f"{middle} {unit}".strip() + (f" ({low}–{high})" if len(self.values) > 1 else "")


@dataclass(frozen=True)
class Result:
    """A row of the table. `at_least` and `at_most` bound the ratio or, without a peer, our own figure.

    The ratio is the peer's over ours, so 3 is three times faster or smaller. With `ours_over_peer` it is the
    other way up, for rates and for growth.
    """

    work: str
    ours: Sample
    peer_name: str = ""
    peer: Sample | None = None
    at_least: float | None = None
    at_most: float | None = None
    ours_over_peer: bool = False

    def cells(self) -> list[str]:
        if self.peer is None:
            return [self.work, str(self.ours), "", "", self._verdict(self.ours.median, self.ours.unit)]
        ratio = (
            self.ours.median / self.peer.median
            if self.ours_over_peer
            else self.peer.median / self.ours.median
        )
        peer = f"{self.peer_name}: {self.peer}"
        return [self.work, str(self.ours), peer, f"{_digits(ratio)}×", self._verdict(ratio, "")]

    def _verdict(self, figure: float, unit: str) -> str:
        if self.at_least is not None:
            return f"≥ {Sample([self.at_least], unit)}: {'met' if figure >= self.at_least else 'MISSED'}"
        if self.at_most is not None:
            return f"≤ {Sample([self.at_most], unit)}: {'met' if figure <= self.at_most else 'MISSED'}"
        return ""


def measure(work: Callable[[], object], rounds: int = 7, calls: int = 1, warm_up: bool = True) -> Sample:
    """Seconds a call."""
    if warm_up:
        work()
    seconds = []
    for _ in range(rounds):
        began = time.perf_counter()
        for _ in range(calls):
            work()
        seconds.append((time.perf_counter() - began) / calls)
    return Sample(seconds)


def measure_in_turns(*works: Callable[[], object], rounds: int = 7, warm_up: bool = True) -> list[Sample]:
    """Seconds for each work. A slow minute of the machine then hits them all alike."""
    turns = [
        [measure(work, 1, warm_up=warm_up and not turn).median for work in works] for turn in range(rounds)
    ]
    return [Sample(seconds) for seconds in zip(*turns, strict=True)]


class Stopwatch:
    """Seconds for each item of each round: on the clock, and of CPU here, in children and in Redis."""

    def __init__(self, redis: Any) -> None:
        self._redis = redis
        self.elapsed: list[float] = []
        self.cpu: list[float] = []

    @contextmanager
    def round(self, items: int) -> Iterator[None]:
        cpu, began = self._cpu_so_far(), time.perf_counter()
        yield
        self.elapsed.append((time.perf_counter() - began) / items)
        self.cpu.append((self._cpu_so_far() - cpu) / items)

    def _cpu_so_far(self) -> float:
        used, children = self._redis.info("cpu"), resource.getrusage(resource.RUSAGE_CHILDREN)
        others = used["used_cpu_user"] + used["used_cpu_sys"] + children.ru_utime + children.ru_stime
        return time.process_time() + others


def longest_command(redis: Any, work: Callable[[], object], rounds: int = 1) -> Sample:
    """By Redis's own slow log, which misses nothing that takes 0.2 ms or more."""
    before, longest = redis.config_get("slowlog-*"), []
    redis.config_set("slowlog-log-slower-than", 200, "slowlog-max-len", 100_000)
    for _ in range(rounds):
        redis.slowlog_reset()
        work()
        longest.append(max((entry["duration"] for entry in redis.slowlog_get(-1)), default=200) / 1e6)
    redis.config_set(*(part for pair in before.items() for part in pair))
    return Sample(longest)


def peak_memory() -> int:
    """This process's highest resident bytes so far. Unlike `getrusage`, it does not inherit its parent's."""
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def require_program(name: str) -> None:
    if not shutil.which(name):
        sys.exit(f"This benchmark needs {name}: apt-get install {name}, or brew install {name}.")


def peer_python(environment: str) -> Path:
    """The Python of an environment that holds peers/ENVIRONMENT.txt, made on first use."""
    requirements, folder = PEERS / f"{environment}.txt", ROOT / ".venv-peers" / environment
    python, installed = folder / "bin" / "python", folder / "installed.txt"
    if not installed.exists() or installed.read_text() != requirements.read_text():
        venv.create(folder, clear=True, with_pip=True)
        install = [str(python), "-m", "pip", "install", "--quiet", "--requirement", str(requirements)]
        subprocess.run(install, check=True, stdout=sys.stderr)
        installed.write_text(requirements.read_text())
    return python


def exported(commit: str, folder: Path) -> Path:
    """Return the root of an earlier release, which is taken from this repository's history on first use."""
    if not (root := folder / commit).exists():
        packed = subprocess.run(["git", "archive", commit], cwd=ROOT, check=True, capture_output=True).stdout
        root.mkdir()
        subprocess.run(["tar", "-x"], cwd=root, input=packed, check=True)
        compileall.compile_dir(root, quiet=1)  # Or its first process would be slow.
    return root


def run_peer(environment: str, script: str, *arguments: object) -> Any:
    """Run peers/SCRIPT, which may import this module, and return the JSON that it prints."""
    command = [str(peer_python(environment)), "-m", f"benchmarks.peers.{script}", *map(str, arguments)]
    return json.loads(subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout)


def _digits(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
