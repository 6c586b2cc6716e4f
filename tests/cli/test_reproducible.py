"""The same data, options and seed give the same bytes on any machine."""

import os
import subprocess
from pathlib import Path

import pytest

import generated
from command import run

CASES = {
    "two classes": ("table.csv", ""),
    "ten classes": ("ten.csv", "--rule pa --l1 0.0001 --l2 0.0001"),
    "double precision": ("ten.csv", "--precision double --batch 7 --multiclass ovr"),
    "calibrated": ("ten.csv", "--rule margin --calibrate"),
    "sparse": ("sparse.svm", "--keep best"),
    "text": ("text.tsv", ""),
    "crosses": ("table.csv", "--cross all --curves"),
    "sets": ("sets.svm", ""),
    "tags": ("tags.txt", ""),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rows")
    generated.save(generated.table(40000, 21), folder / "table.csv")
    generated.save(generated.table(12000, 37, 10), folder / "ten.csv")
    (folder / "sparse.svm").write_text("".join(generated.sparse_lines(20000, scale=2.7)))
    (folder / "text.tsv").write_text("".join(generated.sentences(3000)))
    lines = generated.sparse_lines(4000)
    sets = (f"{i % 5},{line}" if i % 3 else line for i, line in enumerate(lines))
    (folder / "sets.svm").write_text("".join(sets))
    sentences = (sentence.split()[1:] for sentence in generated.sentences(1500))
    tags = ("".join(f"{word} B-{word[-1]}\n" for word in words) for words in sentences)
    (folder / "tags.txt").write_text("\n".join(tags))
    return folder


def arguments(folder, case):
    name, options = CASES[case]
    return ["train", str(folder / name), *options.split(), "--epochs", "3", "-o", "model"]


@pytest.mark.parametrize("case", CASES)
def test_threads_and_instruction_sets_change_no_byte(folder, case):
    models = set()
    for threads, instructions in [(1, "scalar"), (2, "sse2"), (3, "avx2"), (7, "avx512")]:
        env = {"PERCEP_ISA": instructions}
        if instructions == "sse2":  # glibc's own exp and log differ by processor, too.
            env["GLIBC_TUNABLES"] = "glibc.cpu.hwcaps=-AVX2,-FMA"
        run(*arguments(folder, case), "--threads", threads, env=env)
        models.add(Path("model").read_bytes())
    assert len(models) == 1


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_neon_changes_no_byte(folder, case):
    if "PERCEP_ARM_COMMAND" not in os.environ:
        pytest.skip("`make test-slow` builds the command for 64-bit ARM")
    emulated = ["qemu-aarch64", os.environ["PERCEP_ARM_COMMAND"]]
    assert b"(neon)" in subprocess.check_output([*emulated, "--version"])
    subprocess.run([*emulated, *arguments(folder, case)], check=True)
    from_arm = Path("model").read_bytes()
    run(*arguments(folder, case))
    assert Path("model").read_bytes() == from_arm
