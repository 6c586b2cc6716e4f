"""Checks the order of folders, circles of includes, the use of Jansson and the exported symbols.

Usage: check_structure.py [LIBRARY.so]
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ROOT / "src"
# A folder includes only itself and those before it. One not listed counts as its parent.
ORDER = [
    *("platform", "base", "parallel", "simd", "config", "data", "io", "io/formats", "schema"),
    *("encode", "model", "objective", "learn", "separability", "metrics", "select"),
    *("store", "codegen", "report"),
]
# Rows reach the folders after these through data/ alone.
READING = {"io", "io/formats", "schema"}
USES_JANSSON = {"store", "report"}


def files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix in (".c", ".cpp", ".h"))


def includes(path: Path) -> list[Path]:
    """The library's files that `path` includes, but for the public header."""
    names = re.findall(r'^\s*#\s*include "(.+)"', path.read_text(), re.MULTILINE)
    found = [(folder / name).resolve() for name in names for folder in (path.parent, SOURCES)]
    return [header for header in found if header.is_file() and header.is_relative_to(SOURCES)]


def shown(path: Path) -> str:
    return str(path.relative_to(ROOT))


def folder_of(path: Path) -> str | None:
    return next((f for f in reversed(ORDER) if path.is_relative_to(SOURCES / f)), None)


def wrong_includes() -> Iterator[str]:
    for path in files(SOURCES):
        if (folder := folder_of(path)) is None:
            yield f"{shown(path)} is in a folder that has no place in the order"
            continue
        allowed = set(ORDER[: ORDER.index(folder) + 1]) - (set() if folder in READING else READING)
        for header in includes(path):
            if folder_of(header) not in allowed:
                yield f"{shown(path)} may not include {shown(header)}"
    for path in files(ROOT / "cli"):
        yield from (f"{shown(path)} may not include {shown(header)}" for header in includes(path))


def circles() -> Iterator[str]:
    """x.c and x.h count as one."""
    needs: dict[str, set[str]] = {}
    for path in files(SOURCES):
        unit = shown(path.with_suffix(""))
        others = {shown(header.with_suffix("")) for header in includes(path)} - {unit}
        needs.setdefault(unit, set()).update(others)
    while True:
        try:
            TopologicalSorter(needs).prepare()
            return
        except CycleError as error:
            circle = error.args[1][::-1]
            yield "a circle of includes: " + " -> ".join(circle)
            needs[circle[0]].remove(circle[1])


def wrong_uses_of_jansson() -> Iterator[str]:
    for path in files(SOURCES):
        uses = re.search(r"<jansson\.h>|\bjson_t\b|\bjson_\w+\(", path.read_text())
        if uses and folder_of(path) not in USES_JANSSON:
            yield f"{shown(path)} may not use Jansson"


def wrong_symbols(library: str) -> Iterator[str]:
    header = re.sub(r"/\*.*?\*/", "", (ROOT / "include/percep.h").read_text(), flags=re.DOTALL)
    declared = set(re.findall(r"\b(percep_\w+)\(", header))
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    exported = {line.split()[-1] for line in listing.splitlines()}
    yield from (f"{name} is exported, but not in percep.h" for name in sorted(exported - declared))
    yield from (f"{name} is in percep.h, but not exported" for name in sorted(declared - exported))


if __name__ == "__main__":
    faults = [*wrong_includes(), *circles(), *wrong_uses_of_jansson()]
    faults += [fault for library in sys.argv[1:] for fault in wrong_symbols(library)]
    sys.exit("\n".join(faults) or None)
