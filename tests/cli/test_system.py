"""Usage errors, outputs, signals and limits: what the command does when things go wrong."""

import os
import pty
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

from command import EXAMPLES, PERCEP, predictions, refusal, run, run_json, write, write_table

IRIS = EXAMPLES / "iris.csv"


@pytest.fixture
def model():
    run("train", IRIS, "-o", "model")
    return Path("model")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("trian DATA", "did you mean 'train'"),
        ("train DATA --epoch 3", "did you mean --epochs"),
        ("train DATA --lable species", "did you mean --label"),
        ("train DATA --label speces", "did you mean 'species'"),
        ("train DATA --rule clasic", "margin|classic|pa"),
        ("train DATA --rate -1", "--rate takes a number above 0"),
        ("train DATA --epochs", "--epochs needs a value"),
        ("train DATA --trace=yes", "takes no value"),
        ("train DATA --scores", "does not apply"),
        ("train DATA --rule classic --margin 1", "does not apply"),
        ("train DATA --patience 3", "needs --validate"),
        ("train DATA --shuffle --no-shuffle", "not both"),
        ("train DATA --init 1,2", "needs 4 weights and then a bias for each class"),
        ("train DATA --positive setosa", "needs two classes"),
        ("train DATA --class-weight setsa=2", "did you mean 'setosa'"),
        ("train DATA --class-weight setosa", "pairs such as"),
        ("train", "usage: percep train DATA"),
        ("show a b", "usage: percep show MODEL"),
    ],
)
def test_wrong_usage_exits_2_and_says_what_to_do(arguments, message):
    assert message in refusal(
        *(IRIS if word == "DATA" else word for word in arguments.split()), status=2
    )


def test_help_and_version():
    assert "percep train patients.csv" in run("train", "--help").stdout
    assert run("help", "predict").stdout == run("predict", "-h").stdout
    assert "separable" in run("--help").stdout
    assert "(scalar)" in run("--version", env={"PERCEP_ISA": "scalar"}).stdout


def test_quiet_training_prints_nothing():
    result = run("train", IRIS, "--quiet")
    assert result.stdout == result.stderr == ""


def test_outputs_are_checked_before_the_data_is_read():
    assert "cannot write missing/model" in refusal("train", "absent.csv", "-o", "missing/model")
    rows = write("rows.csv", IRIS.read_bytes())
    os.link(rows, "alias")
    assert "would overwrite" in refusal("train", rows, "-o", "alias", status=2)
    assert rows.read_bytes() == IRIS.read_bytes()
    assert "would overwrite" in refusal("train", rows, "-o", "same", "--report", "./same", status=2)


def test_a_failed_save_leaves_the_old_model(model):
    before = model.read_bytes()

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    assert "File too large" in refusal("train", IRIS, "--seed", 1, "-o", model, preexec_fn=limit)
    assert model.read_bytes() == before
    assert os.listdir() == ["model"]


def test_a_failed_prediction_leaves_the_old_output(model):
    write("out.csv", "earlier")
    write("bad.csv", IRIS.read_text() + "1,2,oops,4,setosa\n")
    assert "line 152" in refusal("predict", model, "bad.csv", "-o", "out.csv")
    assert Path("out.csv").read_text() == "earlier"


def test_saving_follows_links_and_keeps_permissions(model):
    model.chmod(0o600)
    before = model.read_bytes()
    Path("link").symlink_to(model)
    run("train", IRIS, "--seed", 1, "-o", "link")
    assert Path("link").is_symlink()
    assert model.read_bytes() != before
    assert model.stat().st_mode & 0o777 == 0o600


def test_a_dangling_link_is_followed(model):
    Path("runs").mkdir()
    Path("runs/latest").symlink_to("next")
    Path("runs/next").symlink_to("../today")
    run("train", IRIS, "-o", "runs/latest")
    assert Path("runs/latest").is_symlink()
    assert Path("today").read_bytes() == model.read_bytes()
    Path("loop").symlink_to("loop")
    assert "symbolic links" in refusal("train", IRIS, "-o", "loop")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make another owner's file")
@pytest.mark.parametrize("prefix", [[], ["setpriv", "--bounding-set", "-chown"]])
def test_the_owner_is_kept_with_or_without_the_right_to_give_files_away(model, prefix):
    theirs = write("theirs", model.read_bytes() + bytes(5000))
    os.chown(theirs, 1234, 5678)
    subprocess.run([*prefix, PERCEP, "train", IRIS, "-o", theirs, "--quiet"], check=True)
    assert (theirs.stat().st_uid, theirs.stat().st_gid) == (1234, 5678)
    assert theirs.read_bytes() == model.read_bytes()
    assert sorted(os.listdir()) == ["model", "theirs"]


@pytest.mark.parametrize("option", ["-o", "--checkpoint", "--report"])
def test_a_forgotten_name_costs_no_data_file(option):
    days = [write(f"day{n}.csv", IRIS.read_bytes()) for n in (1, 2, 3)]
    assert "would overwrite day1.csv" in refusal("train", option, *days, status=2)
    assert days[0].read_bytes() == IRIS.read_bytes()
    run("train", option, write("own", ""), *days)
    run("train", option, "own", *days)


def test_devices_and_pipes_are_written_in_place(model):
    assert "No space left" in refusal("predict", model, IRIS, "-o", "/dev/full")
    os.mkfifo("pipe")
    with subprocess.Popen(["cat", "pipe"], stdout=subprocess.PIPE) as reader:
        run("train", IRIS, "-o", "pipe")
        assert reader.stdout.read() == model.read_bytes()
    assert Path("pipe").is_fifo()
    with open("/dev/full", "w") as full:
        assert subprocess.run([PERCEP, "show", model], stdout=full, check=False).returncode == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_temporary_file(model, number):
    arguments = [PERCEP, "predict", model, "-", "-o", "out.csv"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE) as process:
        process.stdin.write(b"5.1,3.5,1.4,0.2\n" * 200000)
        process.stdin.flush()
        assert len(os.listdir()) == 2
        process.send_signal(number)
        assert process.wait() == -number
    assert os.listdir() == ["model"]


def test_a_terminal_gets_a_progress_bar():
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [PERCEP, "train", IRIS, "--rule=margin", "--epochs=1000000000"], stderr=theirs
    ) as process:
        os.close(theirs)
        shown = os.read(ours, 100)
        process.kill()
    assert b"training [" in shown


def test_a_newer_format_is_refused_by_name(model):
    write("newer", model.read_bytes().replace(b'"version":"2"', b'"version":"7"'))
    message = refusal("show", "newer")
    assert "version 7" in message
    assert "version 2" in message
    assert "not a Percep model" in refusal("show", IRIS)


@pytest.mark.parametrize(
    "options", ["", "--scale none", "--precision double", "--rule classic", "--no-bias"]
)
@pytest.mark.parametrize("size", [1e308, 1e160, 1e39, 1e-200, 5e-324])
def test_extreme_values_give_a_finite_model_or_an_error(size, options):
    write_table("rows", [[-size], [-size / 2], [size / 2], [size]], [0, 0, 1, 1])
    result = subprocess.run(
        [PERCEP, "train", "rows", "-o", "model", *options.split()], capture_output=True, check=False
    )
    if result.returncode:
        assert result.returncode == 1
        assert b"too " in result.stderr
        assert not Path("model").exists()
    else:
        shown = run_json("show", "model")
        assert np.isfinite(np.array(shown["weights"][0] + shown["bias"], dtype=float)).all()


def test_users_text_stays_text():
    labels = ["=SUM(A1)", "\x1b[31mred", 'say "hi", twice', "-", "-5", "@cmd"]
    quoted = ['"' + label.replace('"', '""') + '"' for label in labels]
    write_table("rows", np.eye(6, dtype=int).tolist() * 2, quoted * 2)
    assert "\x1b" not in run("train", "rows", "-o", "model").stdout
    assert "\x1b" not in run("show", "model").stdout + run("eval", "model", "rows").stdout
    assert predictions("model", "rows")[:6] == [
        "'=SUM(A1)",
        "\\x1b[31mred",
        labels[2],
        "-",
        "-5",
        "'@cmd",
    ]
    exact = run_json("predict", "model", "rows")["predictions"]
    assert [row["prediction"] for row in exact] == labels * 2


def test_a_change_of_unit_draws_a_warning(model):
    write("mm.csv", "sepal_length,sepal_width,petal_length,petal_width\n51,3.5,1.4,0.2\n")
    assert "column 'sepal_length'" in run("predict", model, "mm.csv").stderr
    assert run("predict", model, IRIS).stderr == ""
