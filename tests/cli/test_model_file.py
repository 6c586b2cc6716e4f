"""The layout of a model file, and what a release does with parts that it does not know."""

import json
import struct
from pathlib import Path

import pytest
import xxhash

from command import EXAMPLES, refusal, run


def parts(path):
    content = Path(path).read_bytes()
    (size,) = struct.unpack_from("<Q", content)
    return json.loads(content[8 : 8 + size]), 8 + size, content


@pytest.mark.parametrize(("options", "kind"), [([], "linear"), (["--hidden", 3], "mlp")])
def test_the_kind_is_named_and_arrays_are_aligned(options, kind):
    run("train", EXAMPLES / "iris.csv", "-o", "model", "--epochs", 2, *options)
    header, start, _ = parts("model")
    assert json.loads(header.pop("__metadata__")["model"])["kind"] == kind
    assert not [name for name in header if name.startswith(("text", "slots", "missing"))]
    for array in header.values():
        assert (start + array["data_offsets"][0]) % (int(array["dtype"][1:]) // 8) == 0


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        (b'\\"linear\\"', b'\\"forest\\"', "kind 'forest'"),
        (b'\\"precision\\"', b'\\"branching\\"', "setting 'branching'"),
        (b'"checksum"', b'"tree.top"', "array 'tree.top'"),
    ],
)
def test_an_unknown_part_is_refused_by_name(old, new, named):
    run("train", EXAMPLES / "iris.csv", "-o", "model")
    changed = parts("model")[2][:-8].replace(old, new)
    Path("model").write_bytes(changed + struct.pack("<Q", xxhash.xxh3_64_intdigest(changed)))
    message = refusal("show", "model")
    assert named in message
    assert "upgrade" in message
