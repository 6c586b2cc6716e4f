"""Runs the benchmarks whose names contain any of the arguments, and prints one table.

Sweep jobs, whose names start with "sweep", run only when an argument asks for them.
"""

import importlib
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness import Contest, Finished, Job, UnavailableError

ROUNDS = 5
SLOW_SECONDS = 2.5  # A side this slow is timed three times; one far slower or behind, once.
SLOW_IN_SWEEP = 0.15
HEADINGS = [
    "job",
    "Percep",
    "fastest peer",
    "its time",
    "ratio",
    "target",
    "accuracy, %",
    "peak MB",
    "× read",
]


def timed(run: Callable[[], Any], pause: float) -> tuple[float, Any]:
    """Repeats very short runs, and gives the time of one."""
    time.sleep(pause)
    start, count = time.perf_counter(), 0
    while not count or time.perf_counter() - start < 0.005:
        result = run()
        count += 1
    return (time.perf_counter() - start) / count, result


def duration(seconds: float) -> str:
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{seconds / size:.3g} {unit}"


def race(contest: Contest, slow: float) -> tuple[list[float], list[Any]]:
    """Runs the sides in turn. Gives each one's median time and last result."""
    sides = [contest.ours, *contest.peers]
    times: list[list[float]] = [[] for _ in sides]
    results: list[Any] = [None] * len(sides)
    for turn in range(ROUNDS):
        for i, side in enumerate(sides):
            if turn and times[i][0] > slow:
                behind = i and times[i][0] > 1.5 * min(own[0] for own in times[1:])
                if turn >= 3 or behind or times[i][0] > 6 * slow:
                    continue
            seconds, results[i] = timed(side.run, contest.pause)
            times[i].append(seconds)
    return [statistics.median(own) for own in times], results


def measure(job: Job) -> list[str]:
    contest = job.prepare()
    sides = [contest.ours, *contest.peers]
    times, results = race(contest, SLOW_IN_SWEEP if job.name.startswith("sweep") else SLOW_SECONDS)
    scores = [
        side.accuracy(result) if side.accuracy else None
        for side, result in zip(sides, results, strict=True)
    ]
    peers = [i for i in range(1, len(sides)) if (scores[i] or 1) >= contest.least_accuracy]
    best = min(peers or range(1, len(sides)), key=times.__getitem__)
    ratio = times[best] / times[0]
    peaks = [results[i].peak_bytes / 1e6 for i in (0, best) if isinstance(results[i], Finished)]
    read = contest.read_limit and min(timed(contest.read_limit, contest.pause)[0] for _ in range(3))
    return [
        job.name,
        duration(times[0]),
        sides[best].name,
        duration(times[best]),
        f"{ratio:.1f}×",
        f"{job.target:g}×" + ("" if ratio >= job.target else " missed"),
        " / ".join(
            f"{score:.4f}" if "log loss" in job.name else f"{100 * score:.1f}"
            for score in (scores[0], scores[best])
            if score is not None
        ),
        " / ".join(f"{peak:.0f}" for peak in peaks),
        f"{times[0] / read:.1f}" if read else "",
    ]


def main(filters: list[str]) -> None:
    warnings.simplefilter("ignore")
    print("|", " | ".join(HEADINGS), "|\n|" + " --- |" * len(HEADINGS))
    for path in sorted(Path(__file__).parent.glob("jobs_*.py")):
        for job in importlib.import_module(path.stem).JOBS:
            hidden = job.name.startswith("sweep") and not any(
                word.startswith("sweep") for word in filters
            )
            if hidden or not any(word in job.name for word in filters or [""]):
                continue
            try:
                print("|", " | ".join(measure(job)), "|", flush=True)
            except UnavailableError as reason:
                print(f"{job.name}: skipped, {reason}", file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1:])
