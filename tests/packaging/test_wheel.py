"""The Python package, installed the ways that users install it. pip needs a package index."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from command import EXAMPLES, ROOT

pytestmark = pytest.mark.slow

MAIN_JOB = """
import percep
from sklearn.datasets import load_iris

X, y = load_iris(return_X_y=True)
for model in percep.Perceptron(), percep.MultilayerPerceptron():
    assert model.fit(X, y).score(X, y) > 0.9
assert percep.load("command.percep").score(X, percep.load("command.percep").classes_[y]) > 0.9
print(open("/proc/self/maps").read())
"""


def call(*words, **more):
    ambient = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    # auditwheel looks on PATH for the patchelf that pip put beside it.
    ambient["PATH"] = f"{Path(sys.executable).parent}:{ambient['PATH']}"
    result = subprocess.run(
        list(map(str, words)), capture_output=True, text=True, env=ambient, **more
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def install_and_run(requirement):
    """In a new environment. Gives the files that Python had mapped once the job was done."""
    venv.create("fresh", with_pip=True)
    call("fresh/bin/pip", "install", "--no-compile", requirement)
    call(
        "fresh/bin/percep", "train", EXAMPLES / "iris.csv", "--hidden", 100, "-o", "command.percep"
    )
    return {
        line.split()[-1] for line in call("fresh/bin/python", "-c", MAIN_JOB).splitlines() if line
    }


def run_under_conda(*wheels):
    """conda's SciPy needs a newer C++ runtime than the system's, so ours must load none."""
    packages = [f"python={sys.version_info[0]}.{sys.version_info[1]}", "pip", "scikit-learn"]
    call(
        "micromamba", "create", "-y", "-p", Path("conda").resolve(), "-c", "conda-forge", *packages
    )
    for wheel in wheels:
        call("conda/bin/python", "-m", "pip", "install", "--no-deps", "--force-reinstall", wheel)
        for first in "percep._core", "scipy.optimize":
            call("conda/bin/python", "-c", f"import {first}, scipy.optimize\n{MAIN_JOB}")


def test_a_wheel_from_the_sdist_is_self_contained():
    call(sys.executable, "-m", "build", "--outdir", "dist", ROOT)  # It builds one from the other.
    call(sys.executable, "-m", "auditwheel", "repair", *Path("dist").glob("*.whl"))
    [wheel] = Path("wheelhouse").glob("*manylinux*.whl")
    mapped = install_and_run(wheel)
    [command] = Path("fresh").glob("lib/*/site-packages/percep/percep")
    linked = [line.split()[2] for line in call("ldd", command).splitlines() if "=>" in line]
    for files in mapped, linked:
        carried = [f for f in files if any(name in f for name in ("jansson", "utf8proc", "blas"))]
        assert len(carried) >= 2
        assert all("/fresh/" in file for file in carried), carried
    assert (command.parent / "py.typed").exists()
    notices = {path.name for path in (command.parent / "notices").iterdir()}
    assert {"libopenblas-dev", "libreadstat-dev", "libfast-float-dev", "Apache-2.0"} <= notices
    assert "libstdc++" not in call("ldd", *command.parent.glob("_core*.so"))
    call("fresh/bin/python", "-c", f"import scipy.optimize\n{MAIN_JOB}")
    if shutil.which("micromamba"):  # The unrepaired wheel is what pip makes of a git URL.
        run_under_conda(wheel, *Path("dist").glob("*.whl"))


def test_pip_installs_from_git():
    listed = call("git", "ls-files", "-z", cwd=ROOT).split("\0")
    for name in filter(lambda name: (ROOT / name).is_file(), listed):
        Path("clone", name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, Path("clone", name))
    for words in ["init"], ["add", "."], ["commit", "-m", "All"]:
        call("git", "-c", "user.name=test", "-c", "user.email=test@invalid", *words, cwd="clone")
    assert any("percep/_core" in file for file in install_and_run(f"git+file://{Path.cwd()}/clone"))


def test_a_build_without_the_libraries_says_what_to_install(monkeypatch):
    monkeypatch.setenv("PKG_CONFIG_LIBDIR", str(Path.cwd()))
    with pytest.raises(AssertionError, match=r"apt-get install .*libjansson-dev"):
        call(sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT)
