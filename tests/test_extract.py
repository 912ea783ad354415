import csv
import errno
import io
import json
import os
import sys

import networkx
import pyarrow
import pyarrow.parquet
import pytest
import spacy
from helpers import ROOT, facts, marked, needs_sm, python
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


@needs_sm
@pytest.mark.parametrize(
    ("name", "numbers", "said"),
    [
        ("quoted-word.tsv", [1, 2, 4, 5, 6], "6 documents"),
        ("one-cp1252-row.csv", [1, 2, 4, 5, 6], "line 4: not UTF-8"),
        ("stray-quotes.tsv", [1, 3, 4, 5, 6, 7, 8, 10], "lines 3 to 10"),
        ("array.json", [1, 2, 3], "3 documents, 6 entities, 3 pairs, 3 relations.\n"),
        ("texts.jsonl.gz", [1], "1 document"),
    ],
)
def test_real_files(cli, tmp_path, name, numbers, said):
    path, out = ROOT / "tests/faults/extract" / name, tmp_path / "out.jsonl"
    assert said in cli("extract", path, "-o", out, status=int("UTF-8" in said))
    ids = [json.loads(line)["doc_id"] for line in out.read_text("utf-8").splitlines()]
    assert [int(id.split(":")[-1].lstrip("d")) for id in ids] == numbers


@pytest.mark.parametrize("encoding", ["cp1252", "UTF-16"])
def test_a_named_encoding(extract, tmp_path, encoding):
    text = "Ça va. Ada Lindqvist works for Norvik Labs."
    contents = {"csv": f"text\n{text}", "jsonl": f'{{"text": "{text}"}}', "txt": text}
    for suffix, content in contents.items():
        (tmp_path / f"in.{suffix}").write_bytes(content.encode(encoding))
    paths = list(tmp_path.iterdir())
    assert extract(*paths, status=1) is None and "--encoding" in extract.printed
    check(extract(*paths, "--encoding", encoding), 3, text)


def jsonl(tmp_path, *records):
    (tmp_path / "in.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return tmp_path / "in.jsonl"


def test_the_closing_line_counts_what_was_lost(extract, tmp_path):
    (tmp_path / "cut.json").write_text(json.dumps([{"text": TEXT}] * 3)[:-20])
    rows = extract(tmp_path / "cut.json", jsonl(tmp_path, {"text": "a\0"}), status=1)
    check(rows, 2)
    assert len({row["doc_id"] for row in rows}) == 2
    assert extract.printed.endswith("Skipped 1 record. Could not read 1 file to the end.\n")


def test_a_bad_line_costs_only_itself(extract, tmp_path):
    line = b"Ada Lindqvist works for Norvik Labs.\n"
    (tmp_path / "in.txt").write_bytes(line + b"a\0\n\xe8\n" + line)
    rows = extract(tmp_path / "in.txt", "--format", "lines", status=1)
    assert [row["doc_id"][-1] for row in rows] == ["1", "4"]


@needs_sm
@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Hello.", "0 entities, 0 pairs, 0 relations. No relations found: they link entities"),
        ("Marie Curie left.", "1 entity, 0 pairs, 0 relations. No relations found: no two"),
        ("Marie Curie saw Warsaw.", "1 pair, 0 relations. No relations found: no pair scored"),
    ],
)
def test_an_empty_result_has_its_reason(cli, tmp_path, text, said):
    path = jsonl(tmp_path, {"text": text})
    assert said in cli("extract", path, "--threshold", 0.99, "-o", tmp_path / "out.csv")


def test_records_on_standard_input(extract, monkeypatch):
    def pipe(content):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))

    records = [{"id": id, "text": TEXT + " " * 900} for id in "ab"]
    for content in "\n".join(map(json.dumps, records)), json.dumps(records, indent=1):
        pipe(content)
        assert [row["doc_id"] for row in extract()] == ["a", "b"]
    pipe("id,text\na,Hello\n")
    extract(status=1)
    assert "--format csv" in extract.printed


@pytest.mark.parametrize(
    "fields",
    [
        {"entities": [
            {"start": 2, "end": 5, "label": "PERSON"},
            {"start": 17, "end": 22, "label": "ORG"},
        ]},
        {"entities": [[2, 5, "PERSON"], [17, 22, "ORG"]]},
        {"label": [[3, 6, "PERSON"], [18, 23, "ORG"]]},
        {"entities": [
            {"id": 7, "start_offset": 3, "end_offset": 6, "label": "PERSON"},
            {"id": 8, "start_offset": 18, "end_offset": 23, "label": "ORG"},
        ]},
        {"spans": [
            {"start": 3, "end": 6, "text": "Zed", "label": "PERSON"},
            {"start": 18, "end": 23, "text": "Blorp", "label": "ORG"},
        ]},
    ],
)  # fmt: skip
def test_a_record_brings_its_entities(extract, tmp_path, fields):
    path = jsonl(tmp_path, {"text": "😀 Zed  works for\xa0Blorp.", **fields})
    assert [(r["head"], r["tail"], r["tail_start"]) for r in extract(path)] == [
        ("Zed", "Blorp", 17)
    ]
    assert extract(path, "--find-entities") == []


def test_wrong_offsets_are_named_and_other_entity_fields_ignored(extract, tmp_path):
    wrong = {"text": TEXT, "entities": [{"start": 0, "end": 3, "text": "Ada"}]}
    others = ({"text": TEXT, "entities": value} for value in ({"urls": []}, ["Ada"], None))
    check(extract(jsonl(tmp_path, wrong, *others), status=1), 3)
    assert "line 1" in extract.printed and "should hold 'Ada'" in extract.printed


def test_an_unknown_type_is_named_once(extract, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "BATCH_DOCS", 1)
    record = {"text": "Zed works for Blorp.", "entities": [[0, 3, "GADGET"], [14, 19, "GADGET"]]}
    extract(jsonl(tmp_path, record, record))
    (warning,) = (line for line in extract.printed.splitlines() if "GADGET" in line)
    assert warning.startswith("Warning: ") and "type" in warning


def test_rows_hold_the_relations_of_every_component(cli, nlp, model_path, text_file, tmp_path):
    nlp.add_pipe("relation_attncnn", name="second", source=spacy.load(model_path))
    nlp.to_disk(tmp_path / "two")
    printed = cli("extract", text_file, "--model", tmp_path / "two")
    assert printed.count("works_for") == 2 and "2 pairs, 2 relations" in printed


def test_nothing_to_read_keeps_the_earlier_output(extract, text_file, tmp_path):
    before, folder = extract(text_file), tmp_path / "in"
    folder.mkdir()
    for name in "a.png", "b.txt", "c.jsonl":
        (folder / name).touch()
        assert extract(folder, status=1) == before
    assert extract(folder / "c.jsonl", status=1) == before


def test_mistyped_options_are_errors(extract, text_file, tmp_path):
    (tmp_path / "in.csv").write_text("key,text\na,Hello\n")
    pyarrow.parquet.write_table(pyarrow.table({"text": [TEXT]}), tmp_path / "in.parquet")
    tables = tmp_path / "in.csv", tmp_path / "in.parquet", jsonl(tmp_path, {"text": TEXT})
    for path in tables:
        assert extract(path, "--id-field", "kye", status=1) is None and "'kye'" in extract.printed
    assert extract(text_file, "--id-field", "kye", status=1) is None
    extract(text_file, "--encoding", "rot13", status=2)
    assert "not a text encoding" in extract.printed


def test_a_file_url_is_a_path(cli, model_path, text_file, tmp_path):
    out = tmp_path / "new folder" / "out.jsonl"
    cli("extract", text_file.as_uri(), "--model", model_path, "-o", out.as_uri())
    check([json.loads(out.read_text("utf-8"))], 1)
    assert "also an input" in cli("extract", out, "-o", out.as_uri(), status=1)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such file names")
def test_latin_1_file_names(extract, tmp_path):
    name = os.fsdecode(b"caf\xe9")
    pyarrow.parquet.write_table(pyarrow.table({"text": [TEXT]}), tmp_path / "a.parquet")
    path = (tmp_path / "a.parquet").rename(tmp_path / f"{name}.parquet")
    assert extract(path)[0]["doc_id"].endswith("caf\\xe9.parquet:1")
    for suffix in "csv", "parquet", "graphml", "spacy", "html":
        extract(path, output=f"{name}-out.{suffix}")
        assert "1 relation" in extract.printed


def test_a_cp1252_terminal(cli, model_path, tmp_path, monkeypatch):
    path = jsonl(tmp_path, {"id": "Łódź", "text": TEXT})
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    cli("extract", path, "--model", model_path)
    assert b"\\u0141\xf3d\\u017a" in sys.stdout.buffer.getvalue()
