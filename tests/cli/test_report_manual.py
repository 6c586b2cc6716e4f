"""The manual says what the command does."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from command import EXAMPLES, PERCEP, ROOT, run


def test_reference_lists_each_option_with_its_commands():
    commands = re.findall(r"^  (\w+) +[A-Z]", run("--help").stdout, re.MULTILINE)
    helped = {}
    for command in commands:
        for option in re.findall(r"^  (--[\w-]+)", run(command, "--help").stdout, re.MULTILINE):
            helped.setdefault(option, set()).add(command)
    short = {
        "all": commands,
        "reading": set(commands) - {"show"},
        "fitting": ["train", "cv", "compare"],
    }
    reference = (ROOT / "docs" / "command.md").read_text(encoding="utf-8")
    listed = {
        option: {command for word in words.split(", ") for command in short.get(word, [word])}
        for option, words in re.findall(r"^\| `(--[\w-]+).*?` \| (.*?) \|", reference, re.MULTILINE)
    }
    assert "train" in helped["--rule"]
    assert listed == helped


@pytest.mark.parametrize("guide", ["textbook.md", "patient-study.md"])
def test_guide_quotes_what_its_commands_print(guide):
    shutil.copytree(EXAMPLES, "examples")
    text = (ROOT / "docs" / guide).read_text(encoding="utf-8")
    path = f"{Path(PERCEP).parent}{os.pathsep}{os.environ['PATH']}"
    printed = []
    for kind, block in re.findall(r"```(sh|text)\n(.*?)```", text, re.DOTALL):
        if kind == "sh":
            output = subprocess.check_output(
                ["bash", "-ec", block], env={**os.environ, "PATH": path}, text=True
            )
            printed = [line.split() for line in output.splitlines()]
        else:
            assert [
                line for line in block.splitlines() if line and line.split() not in printed
            ] == []
