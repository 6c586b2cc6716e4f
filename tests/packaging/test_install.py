"""`cmake --install` and the Debian package, used from outside the source tree."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from command import EXAMPLES, PERCEP, run, run_json

pytestmark = pytest.mark.slow

BUILD = Path(PERCEP).parent
TRAIN, TEST = EXAMPLES / "breast-cancer-train.csv", EXAMPLES / "breast-cancer-test.csv"


def call(*words):
    return subprocess.check_output(list(map(str, words)), text=True)


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    [file] = folder.glob("percep_*.deb")
    return file


@pytest.fixture(scope="module", params=["install", "deb"])
def prefix(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    if request.param == "install":
        call("cmake", "--install", BUILD, "--prefix", folder / "first")
        return (folder / "first").rename(folder / "moved")
    for file in request.getfixturevalue("package").parent.glob("*.deb"):
        call("dpkg-deb", "--extract", file, folder)
    return folder / "usr"


def check_example(program):
    printed = call(program, TRAIN, TEST, "model.percep")
    accuracy = run_json("eval", "model.percep", TEST)["accuracy"]
    assert printed == f"accuracy {accuracy:.3f}\n"
    assert accuracy > 0.9


def test_the_command_runs(prefix):
    for options in [], ["--hidden", "8"]:
        call(prefix / "bin/percep", "train", TRAIN, *options, "-o", "model.percep")
        assert run_json("eval", "model.percep", TEST)["accuracy"] > 0.9


def test_the_command_finds_its_mpi_module(prefix):
    if not (BUILD / "libpercep_mpi.so").exists():
        pytest.skip("built without MPI")
    call(prefix / "bin/percep", "train", TRAIN, "--mpi", "-o", "model.percep")
    assert run_json("eval", "model.percep", TEST)["accuracy"] > 0.9


def test_find_package(prefix):
    call("cmake", "-S", EXAMPLES / "c", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert str(prefix) in Path("out/CMakeCache.txt").read_text()
    call("cmake", "--build", "out")
    check_example("out/train_and_test")


@pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])
def test_pkg_config(prefix, static, monkeypatch):
    [file] = prefix.rglob("percep.pc")
    monkeypatch.setenv("PKG_CONFIG_PATH", str(file.parent))
    flags = shlex.split(call("pkg-config", "--cflags", "--libs", *["--static"] * static, "percep"))
    linking = f"-Wl,-rpath,{file.parent.parent}"
    if static:  # Debian has ReadStat only as a shared library.
        flags[flags.index("-lpercep")] = "-l:libpercep.a"
    call(
        "cc", "-Wall", "-Werror", EXAMPLES / "c/train_and_test.c", *flags, linking, "-o", "program"
    )
    check_example("./program")


@pytest.mark.parametrize(("name", "table"), [("libpercep.a", "-g"), ("libpercep.so", "-D")])
def test_a_library_defines_only_the_headers_names(prefix, name, table):
    [library] = prefix.rglob(name)
    defined = re.findall(r"^\w+ \w (\S+)", call("nm", table, "--defined-only", library), re.M)
    declared = re.findall(r"\b(percep_\w+)\((?!\*)", (prefix / "include/percep.h").read_text())
    assert set(defined) == set(declared)


def test_the_man_page_has_every_option(prefix, monkeypatch):
    monkeypatch.setenv("MANWIDTH", "500")
    [file] = prefix.glob("share/man/man1/percep.1*")
    page = subprocess.run(["man", "--warnings", "-l", file], capture_output=True, text=True)
    assert page.stderr == ""
    for command in "train", "predict", "export":
        options = re.findall(r"^  (--\S+)", run(command, "--help").stdout, re.M)
        section = page.stdout.split(f"\n   percep {command} ")[1].split("\n   percep ")[0]
        assert re.findall(r"^ +(--\S+)", section, re.M) == options


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("pre", "predict"), ("train --kee", "--keep"), ("train --keep ''", "average last best voted")],
)
def test_completion(prefix, typed, offered):
    script = (
        f'source "$0"; COMP_WORDS=(percep {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); '
        '_percep "$1"; echo "${COMPREPLY[@]}"'
    )
    file = prefix / "share/bash-completion/completions/percep"
    assert call("bash", "-c", script, file, prefix / "bin/percep").strip() == offered


def test_apt_can_meet_the_dependencies_and_they_leave_out_mpi(package):
    depends = call("dpkg-deb", "--field", package, "Depends")
    assert all(name in depends for name in ("libjansson", "libutf8proc", "libopenblas"))
    assert "mpi" not in depends
    assert "Inst percep " in call("apt-get", "--simulate", "install", shutil.copy(package, "."))
