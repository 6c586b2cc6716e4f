"""Public files, unedited. The counts are those that their descriptions give."""

import pytest
from table_forms import left_out, says, train

from command import predictions, refusal, run_json

# File, label column, rows, input columns (None if not checked), class sizes or their number.
TABLES = [
    ("arff/diabetes.arff", None, 768, 8, [268, 500]),
    ("arff/vote.arff", None, 435, 16, [168, 267]),
    ("arff/soybean.arff", None, 683, 35, 19),
    ("arff/hypothyroid.arff", None, 3772, 27, [2, 95, 194, 3481]),
    ("arff/medical.arff", None, 1954, 1953, 2),
    ("arff/ReutersCorn-test.arff", None, 604, 1, [24, 580]),
    ("biomedical/wdbc.data", "2", 569, 30, [212, 357]),
    ("biomedical/wdbc.csv", "diagnosis", 569, 30, [212, 357]),
    ("biomedical/breast-cancer-wisconsin.data", None, 699, 9, [241, 458]),
    ("biomedical/processed.cleveland.data", None, 303, 13, [13, 35, 36, 55, 164]),
    ("biomedical/pima-indians-diabetes.csv", None, 768, 8, [268, 500]),
    ("biomedical/parkinson.data", "status", 195, 22, [48, 147]),
    ("biomedical/EEG Eye State.arff", None, 14980, 14, [6723, 8257]),
    ("biomedical/fetal_health.csv", None, 2126, 8, [471, 1655]),
    ("biomedical/ECG200_TRAIN.txt", "1", 100, 96, [31, 69]),
    ("biomedical/ECG200_TEST.txt", "1", 100, 96, [36, 64]),
    ("biomedical/arrhythmia.arff", None, 452, None, 13),
    ("biomedical/dermatology.data", None, 366, 34, 6),
    ("biomedical/new-thyroid.csv", None, 215, 5, [30, 35, 150]),
    ("classics/iris.csv", None, 150, 4, [50, 50, 50]),
    ("classics/sonar.csv", None, 208, 60, [97, 111]),
    ("classics/ionosphere.csv", None, 351, 33, [126, 225]),
    ("classics/banknote_authentication.csv", None, 1372, 4, [610, 762]),
    ("classics/wine.csv", None, 178, 13, [48, 59, 71]),
    ("classics/adult-train.csv", None, 32561, 14, [7841, 24720]),
    ("classics/adult-test.csv", None, 16281, 14, [3846, 12435]),
    ("classics/spambase.data", None, 4601, 57, [1813, 2788]),
    ("classics/mushrooms.csv", None, 8124, 21, [3916, 4208]),
    ("classics/penguins.csv", "species", 344, 7, [68, 124, 152]),
    ("classics/letter-recognition.data", "1", 20000, 16, 26),
    ("classics/Titanic.csv", "Survived", 891, 7, [342, 549]),
    ("classics/winequality-red.csv", None, 1599, 11, 6),
    ("classics/winequality-white.csv", None, 4898, 11, 7),
    ("svmlight/heart_scale", None, 270, None, [120, 150]),
    ("svmlight/a1a", None, 1605, None, [395, 1210]),
    ("svmlight/agaricus.txt.train", None, 6513, None, [3140, 3373]),
    ("svmlight/small_train.dat", None, 2000, None, [1000, 1000]),
    ("svmlight/svmlight_classification.txt", None, 4, None, 4),
    ("svmlight/svmlight_classification_qid.txt", None, 3, None, 3),
    ("text/SMSSpamCollection", None, 5574, 1, [747, 4827]),
    ("text/train_5500.label", None, 5444, 1, 50),
    ("text/banking77/test.csv", None, 3080, 1, [40] * 77),
]


@pytest.mark.parametrize(("name", "label", "rows", "inputs", "classes"), TABLES)
def test_each_file_trains_and_predicts(data, name, label, rows, inputs, classes):
    report = train(data / name, *(["--label", label] if label else []))
    counts = sorted(report["class_counts"])
    assert (report["rows"], counts if isinstance(classes, list) else len(counts)) == (rows, classes)
    if inputs:
        assert sum(report["data"][kind] for kind in ["numeric", "categorical", "text"]) == inputs
    assert len(predictions("model.percep", data / name)) == rows
    assert run_json("eval", "model.percep", data / name)["rows"] == rows


def test_labels_in_their_own_file(data):
    folder = data / "biomedical"
    report = train(folder / "alon_inputs.csv", "--labels", folder / "alon_outputs.csv")
    assert (report["features"], report["class_counts"]) == (2000, [22, 40])


def test_a_damaged_file_is_refused_and_sets_are_read(data):
    assert says(refusal("train", data / "classics/bank-additional.csv"), "line 782", "21", "20")
    assert train(data / "svmlight/svmlight_multilabel.txt")["target"] == "set"


def test_names_and_tickets_are_left_out(data):
    report = train(data / "classics/Titanic.csv", "--label", "Survived")
    assert set(left_out(report)) == {"PassengerId", "Name", "Ticket", "Cabin"}


def test_recordings_are_grouped_by_subject(data):
    assert run_json("cv", data / "biomedical/parkinson.data", "--label", "status")["groups"] == 32


def test_adult_needs_no_options(data):
    run_json("train", data / "classics/adult-train.csv", "-o", "model.percep")
    assert run_json("eval", "model.percep", data / "classics/adult-test.csv")["accuracy"] >= 0.85
