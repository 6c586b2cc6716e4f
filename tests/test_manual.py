"""The manual's commands run, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from command import EXAMPLES, PERCEP, ROOT

PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("examples/**/*.md")),
]
NAMES = [str(page.relative_to(ROOT)) for page in PAGES]


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def marks(page):
    needs_tools = any(
        re.search(r"arm-none|avr-gcc|qemu|cortex-m", code) for _, code in blocks(page)
    )
    return [pytest.mark.slow] if needs_tools else []


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=name, marks=marks(page))
        for page, name in zip(PAGES, NAMES, strict=True)
        if blocks(page)
    ],
)
def test_commands_run(page):
    """Blocks run in order in one folder; a page's Python blocks share their names."""
    shutil.copytree(EXAMPLES, "examples")
    path = os.pathsep.join(
        [str(Path(PERCEP).parent), str(Path(sys.executable).parent), os.environ["PATH"]]
    )
    names = {}
    for language, code in blocks(page):
        if language == "python":
            exec(code, names)
        else:
            subprocess.run(["bash", "-ec", code], check=True, env={**os.environ, "PATH": path})


@pytest.mark.parametrize("page", PAGES, ids=NAMES)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
