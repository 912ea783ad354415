import csv
import errno
import json
import os

import networkx
import pyarrow
import pyarrow.parquet
import pytest
from helpers import facts, marked, python
from spacy.vocab import Vocab

from spacy_attncnn.extraction import outputs, run
from spacy_attncnn.extraction.rows import COLUMNS
from spacy_attncnn.training.corpus import read_docs, write_docs

TEXT = "😀 Hello.\r\n\r\nAda Lindqvist works for Norvik Labs. Bye."
FACT = "Ada Lindqvist", "works_for", "Norvik Labs"


@pytest.fixture
def extract(cli, model_path, tmp_path):
    def run(*arguments, output="out.jsonl", status=0):
        run.printed = cli(
            "extract", *arguments, "--model", model_path, "-o", tmp_path / output, status=status
        )
        if output.endswith(".jsonl") and (tmp_path / output).exists():
            return [
                json.loads(line) for line in (tmp_path / output).read_text("utf-8").splitlines()
            ]

    return run


@pytest.fixture
def text_file(tmp_path):
    (tmp_path / "in.txt").write_bytes(TEXT.encode("utf-8-sig"))
    return tmp_path / "in.txt"


def check(rows, count, text=TEXT):
    assert [(row["head"], row["label"], row["tail"]) for row in rows] == [FACT] * count
    for row in rows:
        assert list(row) == list(COLUMNS)
        assert row["sentence"] == "Ada Lindqvist works for Norvik Labs."
        for role in "head", "tail":
            assert text[row[f"{role}_start"] : row[f"{role}_end"]] == row[role]


def test_every_input_gives_the_same_row(extract, nlp, tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()
    (folder / "a.TXT").write_bytes(TEXT.encode("utf-8-sig"))
    (folder / "b.jsonl").write_text("\n" + json.dumps({"id": 0, "text": TEXT}))
    (folder / "c.csv").write_bytes(f'ID;Text\r\nc;"{TEXT}"\r\n'.encode())
    pyarrow.parquet.write_table(pyarrow.table({"id": ["d"], "text": [TEXT]}), folder / "d.parquet")
    write_docs([nlp(TEXT)], folder / "e.spacy")
    (folder / "f.png").write_bytes(b"\0")
    rows = extract(folder)
    check(rows, 5)
    assert [row["doc_id"] for row in rows[1:4]] == ["0", "c", "d"]
    assert "f.png" in extract.printed


def test_a_spacy_file_keeps_its_entities(extract, nlp, tmp_path):
    write_docs([marked(nlp, "[Zed Ash|PERSON] works for [Blorp|ORG] .")], tmp_path / "in.spacy")
    assert [row["tail"] for row in extract(tmp_path / "in.spacy")] == ["Blorp"]


def test_standard_input_and_the_terminal_table(model_path):
    result = python("-m", "spacy_attncnn", "extract", "--model", model_path, input=TEXT)
    assert all(part in result.stdout for part in FACT)


def test_every_output(extract, text_file, tmp_path):
    (tmp_path / "again.txt").write_text(TEXT)
    inputs = text_file, tmp_path / "again.txt"
    rows = extract(*inputs)
    for suffix in "csv", "parquet", "graphml", "spacy", "html":
        extract(*inputs, output=f"out.{suffix}")
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist() == rows
    with (tmp_path / "out.csv").open(newline="") as file:
        assert list(csv.DictReader(file, quoting=csv.QUOTE_NONNUMERIC)) == rows
    assert [facts(doc) for doc in read_docs(tmp_path / "out.spacy", Vocab())] == [[FACT]] * 2
    ((_, _, edge),) = networkx.read_graphml(tmp_path / "out.graphml").edges(data=True)
    assert [e["doc_id"] for e in json.loads(edge["evidence"])] == list(map(str, inputs))
    assert "works_for" in (tmp_path / "out.html").read_text()


@pytest.mark.parametrize("start", ["=", "+", "-", "@", "\t=", " ="])
def test_csv_cells_are_never_formulas(nlp, tmp_path, start):
    doc = nlp(TEXT)
    doc.user_data["id"] = start + "1"
    outputs.writer_for(tmp_path / "a.csv")([doc], tmp_path / "a.csv")
    assert f'"\'{start}1"' in (tmp_path / "a.csv").read_text()


def test_graphml_stays_xml(nlp, tmp_path):
    doc = marked(nlp, "[<a\x01>|X] [b|X]", (0, "r", 1))
    doc.user_data["id"] = "\x02"
    outputs.writer_for(tmp_path / "a.graphml")([doc], tmp_path / "a.graphml")
    assert networkx.read_graphml(tmp_path / "a.graphml").nodes["n0"]["label"] == "<a >"


def test_a_long_text_keeps_its_offsets(extract, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "PIECE", 200)
    (tmp_path / "in.txt").write_bytes(((TEXT + " ") * 50).encode())
    check(extract(tmp_path / "in.txt"), 50, (TEXT + " ") * 50)


def test_bad_records_are_named_and_the_rest_kept(extract, tmp_path):
    good = json.dumps({"text": TEXT}).encode()
    lines = [good, b"{broken", b'{"text": 3}', b"\xff\xfe", b'{"text": "\\ud800"}', good]
    (tmp_path / "in.jsonl").write_bytes(b"\n".join(lines))
    (tmp_path / "junk.txt").write_bytes(bytes(range(256)))
    check(extract(tmp_path / "in.jsonl", tmp_path / "junk.txt", status=1), 2)
    assert (
        all(f"line {n}" in extract.printed for n in (2, 3, 4, 5)) and "junk.txt" in extract.printed
    )


def test_a_wrong_option_keeps_the_earlier_output(extract, text_file):
    assert extract(text_file) == extract(text_file, "--format", "jsonl", status=1)


def test_an_output_that_is_an_input_is_refused(extract, tmp_path):
    (tmp_path / "out.jsonl").write_text('{"text": "a"}')
    (tmp_path / "link.jsonl").symlink_to(tmp_path / "out.jsonl")
    for path in tmp_path, tmp_path / "link.jsonl":
        assert extract(path, status=1) == [{"text": "a"}]
        assert "also an input" in extract.printed


@pytest.mark.parametrize(
    ("fault", "status"),
    [(KeyboardInterrupt(), 130), (OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)), 1)],
)
def test_ctrl_c_and_a_full_disk_lose_nothing(
    extract, text_file, tmp_path, monkeypatch, fault, status
):
    before = extract(text_file)

    def fail(doc):
        yield before[0]
        raise fault

    monkeypatch.setattr(outputs, "doc_rows", fail)
    assert extract(text_file, status=status) == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.txt", "out.jsonl"]
