"""Flash, RAM and instructions per prediction of exported C, beside m2cgen's and emlearn's.

Every tool gets the same weights. The peers get them with the scaling folded in, so they pay nothing
for it. Instructions are counted in QEMU's trace of a run. Prints the table in docs/export.md.
"""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import emlearn
import m2cgen
import numpy as np
from safetensors.numpy import load_file
from sklearn.linear_model import Perceptron
from sklearn.neural_network import MLPClassifier

from harness import PERCEP, ROOT

BOARD = ROOT / "examples" / "cortex-m"
TRAINING = ROOT / "examples" / "breast-cancer-train.csv"
TESTING = ROOT / "examples" / "breast-cancer-test.csv"
ROW_STEP = 8
CHIPS = {
    "microbit": ["-mcpu=cortex-m0"],
    "mps2-an386": ["-mcpu=cortex-m4", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"],
}
FLAGS = ["-mthumb", "-Os", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"]
LINK = ["-nostartfiles", "--specs=nano.specs", "-T", BOARD / "board.ld", "-I", BOARD]


@dataclass
class Entrant:
    name: str
    source: str  # defines int classify(input_type *)
    input_type: str
    rows: Any


def call(*words: object) -> str:
    result = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=False)
    if result.returncode:
        raise RuntimeError(result.stderr)
    return result.stdout + result.stderr


def ours(to: str, rows: Any) -> Entrant:
    report = json.loads(call(PERCEP, "export", "m.percep", "--to", to, "-o", "m.h", "--json", "-q"))
    if to == "c-int":
        offsets, scales = ([x[key] for x in report["inputs"]] for key in ("offset", "scale"))
        rows = np.round((rows - offsets) * scales).clip(-32767, 32767).astype(int)
    kind = report["input_type"]
    source = Path("m.h").read_text() + f"int classify({kind} *x) {{ return m_predict(x); }}\n"
    return Entrant(f"Percep `{to}`", source, kind, rows)


def raw_layers() -> tuple[list[Any], list[Any]]:
    """Weights, as inputs by outputs, and biases of the model, for unscaled inputs."""
    tensors = load_file("m.percep")
    depth = sum(name.startswith("layer") and name.endswith("bias") for name in tensors)
    weights = [tensors[f"layer{i}.dense"].T.astype(float) for i in range(depth)]
    biases = [tensors[f"layer{i}.bias"][0] for i in range(depth)]
    weights[0] = weights[0] * tensors["columns.scale"].T
    biases[0] = biases[0] - tensors["columns.shift"][0] @ weights[0]
    return weights, biases


def linear_peer(rows: Any) -> Entrant:
    weights, biases = raw_layers()
    model = Perceptron()
    model.coef_, model.intercept_, model.classes_ = weights[0].T, biases[0], np.arange(2)
    source = m2cgen.export_to_c(model) + "int classify(double *x) { return score(x) >= 0; }\n"
    return Entrant("m2cgen", source, "double", rows)


def multilayer_peer(rows: Any) -> Entrant:
    model = MLPClassifier()
    model.coefs_, model.intercepts_ = raw_layers()
    model.n_layers_, model.out_activation_ = len(model.coefs_) + 1, "logistic"
    use = f"\nint classify(float *x) {{ return net_predict(x, {rows.shape[1]}); }}\n"
    return Entrant("emlearn", emlearn.convert(model).save(name="net") + use, "float", rows)


def build(entrant: Entrant, source: str, chip: list[str]) -> Any:
    """The program's bytes of flash and of static RAM."""
    kind = entrant.input_type
    rows = ",\n".join("{" + ", ".join(map(str, row)) + "}" for row in entrant.rows.tolist())
    Path("model.c").write_text(source)
    Path("main.c").write_text(f"""#include "board.h"
        #include <stdint.h>
        int classify({kind} *x);
        static const {kind} rows[][{entrant.rows.shape[1]}] = {{{rows}}};
        int main(void) {{
            for (int i = 0; i < {len(entrant.rows)}; i++)
                board_print(classify(({kind} *)rows[i]) ? "1" : "0");
            return 0;
        }}
        """)
    sources = ["-I", emlearn.includedir, "main.c", "model.c", BOARD / "board.c"]
    call("arm-none-eabi-gcc", *chip, *FLAGS, *LINK, *sources, "-lm")
    text, data, zeros = map(int, call("arm-none-eabi-size", "a.out").split()[6:9])
    return np.array([text + data, data + zeros])


def measure(entrant: Entrant, machine: str, expected: str) -> list[int]:
    """Flash and RAM beyond those of a program with no model, and instructions a row."""
    empty = build(entrant, "int classify(void *x) { return 0; }\n", CHIPS[machine])
    flash, ram = build(entrant, entrant.source, CHIPS[machine]) - empty
    trace = ["-singlestep", "-d", "exec,nochain", "-D", "trace.log"]
    answers = call(
        "qemu-system-arm", "-M", machine, "-nographic", "-semihosting", "-kernel", "a.out", *trace
    )
    if answers != expected:
        raise RuntimeError(f"{entrant.name} answers {answers}, and the library {expected}")
    count, inside = 0, False
    with Path("trace.log").open() as lines:
        for line in lines:
            function = line.split()[-1]
            inside = function == "classify" or (inside and function != "main")
            count += inside
    return [flash, round(count / len(entrant.rows)), ram]


def main() -> None:
    rows = np.loadtxt(TESTING, delimiter=",", skiprows=1, usecols=range(30))[::ROW_STEP]
    print(
        "| model | code | M0 flash | M0 instructions | M4F flash | M4F instructions | static RAM |"
    )
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: |")
    for name, options, peer in (
        ("linear", [], linear_peer),
        ("`--hidden 16`", ["--hidden", "16"], multilayer_peer),
    ):
        call(PERCEP, "train", TRAINING, "-o", "m.percep", *options)
        labels = call(PERCEP, "predict", "m.percep", TESTING, "-q").split()[1::ROW_STEP]
        expected = "".join(str(int(label == "malignant")) for label in labels)
        for entrant in [ours("c-int", rows), ours("c", rows), peer(rows)]:
            m0, m4 = (measure(entrant, machine, expected) for machine in CHIPS)
            figures = " | ".join(f"{figure:,}" for figure in [*m0[:2], *m4])
            print(f"| {name} | {entrant.name} | {figures} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
