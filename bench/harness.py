"""How a benchmark is described. Each `jobs_*.py` file has a list named JOBS."""

import os
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PERCEP = str(ROOT / "build" / "percep")
CACHE = Path(os.environ.get("PERCEP_BENCH_CACHE", ROOT / "build" / "bench"))


@dataclass
class Side:
    """One tool's way to do a job. `run` is timed; `accuracy` gets what it returned."""

    name: str
    run: Callable[[], Any]
    accuracy: Callable[[Any], float] | None = None


@dataclass
class Contest:
    ours: Side
    peers: Sequence[Side]
    read_limit: Callable[[], Any] | None = None  # only reads the bytes that the job must read
    least_accuracy: float = 0  # a peer below this does not count
    pause: float = 0.15  # before each run, as BLAS threads spin for 0.1 s after their work


@dataclass
class Job:
    name: str
    target: float  # the ratio to the fastest peer that Percep aims for
    prepare: Callable[[], Contest]  # makes the data; not timed


@dataclass
class Finished:
    output: str
    peak_bytes: int


class UnavailableError(Exception):
    """The job's data or peer is not on this machine."""


def command(*words: object) -> Finished:
    """Runs a whole process. The table shows its peak memory if a Side returns this."""
    result = subprocess.run(
        ["time", "-f", "%M", *map(str, words)], capture_output=True, text=True, check=False
    )
    if result.returncode:
        raise RuntimeError(result.stderr)
    return Finished(result.stdout, 1024 * int(result.stderr.split()[-1]))


def public_data(name: str) -> Path:
    """A file among the public data sets that docs/development.md lists."""
    folder = os.environ.get("PERCEP_TEST_DATA")
    if not folder:
        raise UnavailableError("PERCEP_TEST_DATA is not set")
    return Path(folder) / name
