"""Models saved in every format version still open, predict alike and go on learning."""

import io

import pandas as pd
import pytest

from command import ROOT, refusal, run, run_json

MODELS = sorted(ROOT.glob("tests/fixtures/v*/*.percep"))
assert MODELS


@pytest.mark.parametrize("model", MODELS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_saved_model_predicts_as_it_did(model):
    rows = next(model.parent.glob(model.stem.split("-")[0] + ".rows.*"))
    expected = pd.read_csv(model.with_suffix(".expected.csv"))
    wanted = {"--scores": "score", "--proba": "probability"}
    options = [option for option, stem in wanted.items() if any(stem in name for name in expected)]
    found = pd.read_csv(io.StringIO(run("predict", model, rows, *options).stdout))
    pd.testing.assert_frame_equal(found, expected, rtol=1e-5)
    shown = run_json("show", model)
    epochs = shown["epochs"]
    if {"kernel", "auto"} & set(shown["settings"]):
        assert "cannot go on" in refusal("train", rows, "--resume", model, status=2)
        return
    assert run_json("train", rows, "--resume", model, "--more-epochs", 1)["epochs"] == epochs + 1
