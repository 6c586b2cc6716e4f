"""Writes the first inputs of each fuzz target: seeds.py PERCEP FOLDER."""

import gzip
import io
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

CHOICES = 15  # of options, by the first byte of an input to reader.c
MARK = b"\f\f"

TABLE = b"x,y,colour,label\n1,2,red,no\n2,?,blue,yes\n3.5,1,Red,no\n4,9,blue,yes\n"
PAIRS = b"# made up\n+1 qid:1 1:0.5 7:2\n-1 2:1 0:3 # note\n1\n-1 99999:1e3\n"
LINES = b"ham see you at noon\nspam win a prize now\nham lunch\nspam a prize\n"
ARFF = (
    b"% note\n@relation r\n@attribute 'a b' real\n@attribute c {x,'y z'}\n@attribute t string\n"
    b"@attribute d date\n@attribute class {0,1}\n@data\n"
)


def npy(kind: str, order: bool, shape: str, items: bytes) -> bytes:
    header = f"{{'descr': '{kind}', 'fortran_order': {order}, 'shape': ({shape}), }}\n".encode()
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + items


def workbook() -> bytes:
    rows = "".join(
        f'<row r="{i}"><c r="A{i}"><v>{i}.5</v></c><c r="B{i}" t="s"><v>{i % 2}</v></c></row>'
        for i in range(1, 7)
    )
    parts = {
        "_rels/.rels": '<Relationships><Relationship Id="r" Type="x/officeDocument" '
        'Target="xl/workbook.xml"/></Relationships>',
        "xl/workbook.xml": '<workbook xmlns:r="r"><sheets><sheet name="s" r:id="a"/></sheets>'
        "</workbook>",
        "xl/_rels/workbook.xml.rels": '<Relationships><Relationship Id="a" Type="x/worksheet" '
        'Target="s.xml"/><Relationship Id="b" Type="x/sharedStrings" Target="t.xml"/>'
        "</Relationships>",
        "xl/t.xml": "<sst><si><t>no</t></si><si><t>yes</t></si></sst>",
        "xl/s.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
    }
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, text in parts.items():
            archive.writestr(zipfile.ZipInfo(name), text)
    return out.getvalue()


TAGGED = b"-DOCSTART- O\n\nAl B-PER\nran O\n\n-DOCSTART- O\n\n# O\nto O\nRio B-LOC\n\n"
SETS = b"1,2 1:1 2:1\n2 2:1\n 3:1\n1 1:1\n"
SEEDS = {
    "conll": [
        TAGGED,
        TAGGED + MARK + b"Al ran to Rio\n",
        b"# c\n1-2\tx\t_\t_\t_\t_\t_\t_\t_\t_\n"
        + b"1\ta b\t_\tX\t_\t_\t_\t_\t_\t_\n2\tc\t_\tY\t_\t_\t_\t_\t_\t_\n\n" * 2,
    ],
    "ts": [b"# c\n@problemName p\n@classLabel true a b\n@data\n1,2,?,4:1,2:a\n3,1:0,0,7:b\n"],
    "vw": [b"1 2 t|a:2 x y:3 |b z\n-1 | :1 :2 x x\n" * 2],
    "xlsx": [workbook()],
    "jsonl": [b'{"a":1,"b":{"c":"x"},"label":true}\n{"a":null,"d":2.5,"label":false}\n' * 3],
    "orange": [b"a\tb\ty\nc\td\tno yes\n\tmeta\tclass\n1\tx\tno\n2\t?\tyes\n"],
    "csv": [
        TABLE,
        TABLE + MARK + b"no\nyes\nno\nyes\n",
        gzip.compress(TABLE, mtime=0),
        TABLE.decode().encode("utf-16"),
        b'sep=;\r\nA title;;;\r\n"id";"a";day;"class";\r\n'
        + b'p_1;1,5;2020-01-02;"a ""b""\n";\r\np_2;NA;2020-01-03;c;\r\n' * 25,
        b"# a b c\n" + b"  1.0e+00  2\t-1\n 3 4  1\n" * 40,
        b'ham\t"see you at noon\nspam\twin a prize now\n' * 3,
    ],
    "arff": [
        ARFF + b"1,x,'it\\'s so',2020-01-01,0\n?,'y z',\"b\",?,1\n",
        ARFF + b"{0 1, 1 'y z', 4 1}\n{2 'a b'}\n{}\n",
        b"@relation 'r: -C 2'\n@attribute a {0,1}\n@attribute b {0,1}\n@attribute x real\n@data\n"
        b"1,1,2\n0,1,3\n{0 1,2 5}\n",
    ],
    "svmlight": [SETS * 9, PAIRS, PAIRS * 20 + MARK + b"3:1 2:2\n"],
    "lines": [LINES, b"__label__a one two\n__label__b three\n" + MARK + b"two\n\nthree"],
    "npy": [
        npy("<f8", False, "2, 3", struct.pack("<6d", 1, 2, 0, 3, 4, 1)),
        npy(">i2", True, "2, 2", struct.pack(">4h", 1, 2, 0, 1)),
        npy("|u1", False, "2, 2", b"\1\0\2\1")
        + MARK
        + npy("<U1", False, "2,", "ab".encode("utf-32-le")),
    ],
}
MODELS = [
    (TABLE, []),
    (TABLE, ["--keep", "best", "--precision", "double"]),
    (TABLE, ["--hidden", "2"]),
    (TABLE + b"7,7,red,maybe\n", ["--rule", "pa"]),
    (TABLE, ["--curves"]),
    (TABLE, ["--kernel", "rbf", "--rule", "classic"]),
    (TABLE, ["--cross", "all"]),
    (PAIRS, []),
    (SETS, []),
    (TAGGED, []),
    (b"ham a b\nspam c\n", ["--format", "lines"]),
]


def main(percep: str, folder: Path) -> None:
    for name in [*SEEDS, "auto", "model"]:
        (folder / name).mkdir(parents=True, exist_ok=True)
    for name, seeds in SEEDS.items():
        for number, seed in enumerate(seeds):
            for choice in range(CHOICES):
                for target in name, "auto":
                    path = folder / target / f"{name}-{number}-{choice}"
                    path.write_bytes(bytes([choice]) + seed)
    for number, (rows, options) in enumerate(MODELS):
        command = [percep, "train", "-", "--quiet", "--epochs", "2", *options]
        subprocess.run([*command, "-o", folder / "model" / str(number)], input=rows, check=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
