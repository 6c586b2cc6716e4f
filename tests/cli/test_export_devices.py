"""Exported headers, cross-compiled and run on emulated microcontrollers."""

import math
import re

import numpy as np
import pytest

from command import EXAMPLES, run, write
from exported import STRICT, as_passed, call, export, mixed_table, raw_inputs, run_library

pytestmark = pytest.mark.slow
BOARD = EXAMPLES / "cortex-m"
M0 = ["-mcpu=cortex-m0", "-mthumb", "-Os"]
AVR = ["-mmcu=atmega1284p", "-Os"]
MODELS = {
    "tumours": [],
    "mixed": [],
    "relu": ["--hidden", "12,7"],
    "logistic": ["--hidden", "8", "--activation", "logistic"],
}
every_model = pytest.mark.parametrize("kind", MODELS)
both_kinds = pytest.mark.parametrize("to", ["c", "c-int"])

AVR_CONSOLE = """
#include <avr/interrupt.h>
#include <avr/sleep.h>
static void board_print(const char *text) {
    UCSR0B = 1 << TXEN0;
    for (; *text; text++) {
        loop_until_bit_is_set(UCSR0A, UDRE0);
        UDR0 = (uint8_t)*text;
    }
}
#define FINISH cli(); sleep_mode()
"""
ARM_CONSOLE = '#include "board.h"\n#define FINISH\n'


def prepare(kind, to, console):
    """Writes a program that prints a label for each row. Returns the labels to expect."""
    if kind == "tumours":
        training, rows = EXAMPLES / "breast-cancer-train.csv", EXAMPLES / "breast-cancer-test.csv"
    else:
        training, rows = mixed_table("train.csv", 4), mixed_table("new.csv", 4, 100, seed=2)
    run("train", training, "-o", "m.percep", *MODELS[kind])
    report = export("m.percep", to, "--check", rows)
    passed = as_passed(report, raw_inputs(report, rows)).ravel().tolist()
    suffix, read = ("f", "M_READ") if to == "c" else ("", "M_READ16")
    values = ", ".join("NAN" if math.isnan(x) else f"{x}{suffix}" for x in passed)
    write(
        "program.c",
        f"""#include "m.h"
        {console}
        static const {report["input_type"]} rows[] M_FLASH = {{{values}}};
        int main(void) {{
            {report["input_type"]} inputs[M_INPUTS];
            for (size_t i = 0; i < {report["rows"]}; i++) {{
                for (size_t j = 0; j < M_INPUTS; j++)
                    inputs[j] = {read}(rows[i * M_INPUTS + j]);
                board_print("<");
                board_print(m_label(m_predict(inputs)));
                board_print(">\\n");
            }}
            board_print(m_self_test() ? "<failed>\\n" : "<passed>\\n");
            FINISH;
            return 0;
        }}
        """,
    )
    return [*run_library("m.percep", rows)[0], "passed"]


def run_on_m0(source):
    link = ["-nostartfiles", "-T", BOARD / "board.ld", BOARD / "board.c", "-lm"]
    call("arm-none-eabi-gcc", *M0, "-std=c99", *STRICT, "-I.", "-I", BOARD, source, *link)
    return call(
        "qemu-system-arm", "-M", "microbit", "-nographic", "-semihosting", "-kernel", "a.out"
    )


def printed(result):
    return re.findall(r"<(\w+)>", (result.stdout + result.stderr).decode())


@both_kinds
@every_model
def test_cortex_m0(kind, to):
    expected = prepare(kind, to, ARM_CONSOLE)
    call("arm-none-eabi-g++", *M0, *STRICT, "-I", BOARD, "-x", "c++", "-c", "program.c")
    assert printed(run_on_m0("program.c")) == expected
    symbols = call("arm-none-eabi-nm", "a.out").stdout.decode()
    assert bool(re.search(r"__aeabi_([fd]|u?[il]2[fd])", symbols)) == (to == "c")


@both_kinds
@every_model
def test_avr(kind, to):
    expected = prepare(kind, to, AVR_CONSOLE)
    warnings = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
    call("avr-g++", *AVR, "-std=c++11", *warnings, "-x", "c++", "-c", "program.c")
    call("avr-gcc", *AVR, "-std=c99", *warnings, "program.c", "-lm")
    assert printed(call("simavr", "-m", "atmega1284p", "-f", 16000000, "a.out")) == expected
    in_ram = re.findall(r" [bd] (m_\w+)", call("avr-nm", "a.out").stdout.decode())
    assert not in_ram


@pytest.mark.parametrize("compiler", [["arm-none-eabi-gcc", *M0], ["avr-gcc", *AVR], ["clang-22"]])
def test_learning_and_probabilities_compile(compiler):
    run("train", mixed_table("train.csv", 4), "--calibrate", "--rule", "pa", "-o", "m.percep")
    export("m.percep", "c", "--learn")
    use = "int use(float *x) { m_probabilities(x, x + M_INPUTS); return m_learn(x, 0); }\n"
    write("use.c", '#include "m.h"\n' + use)
    call(*compiler, "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-c", "use.c")


@both_kinds
@every_model
def test_flash_is_as_reported(kind, to):
    prepare(kind, to, "")
    report = export("m.percep", to)
    use = f"int use(const {report['input_type']} *x) {{ return m_predict(x); }}\n"
    write("use.c", '#include "m.h"\n' + use)
    call("arm-none-eabi-gcc", *M0, "-O0", "-c", "use.c")
    symbols = call("arm-none-eabi-nm", "-S", "use.o").stdout.decode()
    tables = re.findall(r"(\w+) r m_", symbols)
    assert sum(int(size, 16) for size in tables) == report["flash_bytes"]


def test_the_integer_tumour_model_fits_in_512_bytes():
    prepare("tumours", "c-int", "")
    write("use.c", '#include "m.h"\nint use(const int16_t *x) { return m_predict(x); }\n')
    call("arm-none-eabi-gcc", *M0, "-nostdlib", "-Wl,-e,use", "use.c")
    text, data, zeros = call("arm-none-eabi-size", "a.out").stdout.split()[6:9]
    assert int(text) < 512
    assert int(data) == int(zeros) == 0


def test_the_example():
    run("train", EXAMPLES / "breast-cancer-train.csv", "-o", "m.percep")
    export("m.percep", "c-int", "--check", EXAMPLES / "breast-cancer-test.csv", header="tumour.h")
    assert run_on_m0(BOARD / "main.c").stderr == b"malignant\n"
    assert b"__aeabi_" not in call("arm-none-eabi-nm", "a.out").stdout


def test_heartbeats_on_a_cortex_m4_with_32_kb_of_flash_and_8_of_ram(data):
    train, test = (data / "signals" / f"ECG5000_{part}.tsv.gz" for part in ("TRAIN", "TEST"))
    run("train", train, "--signal", "--select", 600, "-o", "m.percep")
    export("m.percep", "c-int")
    beats = np.loadtxt(test)[::15, 1:]
    beats.astype("<f4").tofile("beats")
    write(
        "program.c",
        f"""#include "m.h"
        #include "board.h"
        #include <math.h>
        int main(void) {{
            const float *beat = (const float *)0x21000000; /* stands for the sensor */
            for (int row = 0; row < {len(beats)}; row++, beat += 140) {{
                int32_t samples[140];
                for (int i = 0; i < 140; i++)
                    samples[i] = (int32_t)lroundf(beat[i] * M_SCALE_0) - M_OFFSET_0;
                board_print("<");
                board_print(m_label(m_predict(samples, 140)));
                board_print(">");
            }}
            return 0;
        }}
        """,
    )
    write("m4.ld", (BOARD / "board.ld").read_text().replace("256K", "32K").replace("16K", "8K"))
    chip = ["-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16", "-Os"]
    link = ["-nostartfiles", "-T", "m4.ld", BOARD / "board.c", "-lm"]
    call("arm-none-eabi-gcc", *chip, "-I", BOARD, "program.c", *link)
    board = ["-M", "mps2-an386", "-device", "loader,file=beats,addr=0x21000000,force-raw=on"]
    result = call("qemu-system-arm", *board, "-nographic", "-semihosting", "-kernel", "a.out")
    assert printed(result) == run_library("m.percep", test)[0][::15].tolist()
