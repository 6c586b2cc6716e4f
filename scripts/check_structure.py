"""Checks that folders include only those above them, and that only the API is exported."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ORDER = [
    "base",
    "kernel",
    "data",
    "read",
    "encode",
    "model",
    "learn",
    "evaluate",
    "store",
    "export",
]


def wrong_includes() -> Iterator[str]:
    for path in sorted([*ROOT.glob("src/*/*.*"), *ROOT.glob("cli/*.*")]):
        folder = path.parent.name
        allowed = set(ORDER[: ORDER.index(folder) + 1] if folder != "cli" else ["mpi"])
        if folder != "read":  # Rows reach everything else through data/.
            allowed.discard("read")
        for included in re.findall(r'#include "(\w+)/', path.read_text()):
            if included not in allowed:
                yield f"{path.relative_to(ROOT)} includes {included}/"


def wrong_symbols(library: str) -> Iterator[str]:
    header = re.sub(r"/\*.*?\*/", "", (ROOT / "include/percep.h").read_text(), flags=re.DOTALL)
    declared = set(re.findall(r"\b(percep_\w+)\(", header))
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    exported = {line.split()[-1] for line in listing.splitlines()}
    yield from (f"{name} is exported, but not in percep.h" for name in sorted(exported - declared))
    yield from (f"{name} is in percep.h, but not exported" for name in sorted(declared - exported))


if __name__ == "__main__":
    sys.exit("\n".join([*wrong_includes(), *wrong_symbols(sys.argv[1])]) or None)
