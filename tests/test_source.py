import bz2
import csv
import gzip
import json
import lzma
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_attncnn.errors import InputError
from spacy_attncnn.formats.source import read_csv, read_json, read_text, visible_files

PROSE = st.lists(
    st.sampled_from(
        ["Ada", "said", '"', '"no"', '27"', ", ", "; ", "\n", "\r\n", " ", "1,000", "é"]
    )
).map("".join)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("source")


def table(folder, content, name="a.csv"):
    (folder / name).write_bytes(content.encode())
    rows = read_csv(folder / name, [["text"]])
    return [line if isinstance(row, InputError) else tuple(row.values()) for line, row in rows]


@given(
    st.lists(PROSE), st.sampled_from(",;\t"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
)
def test_what_a_spreadsheet_saves_is_read_back(folder, texts, separator, quoting):
    rows = [(f"d{number}", text) for number, text in enumerate(texts)]
    with (folder / "a.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator, quoting=quoting).writerows([("id", "text"), *rows])
    with warnings.catch_warnings(action="ignore"):
        assert [tuple(r.values()) for _, r in read_csv(folder / "a.csv", [["text"]])] == rows


@given(st.lists(st.sampled_from(["Hi.", '"Go, he said.', 'It is 27"', '"No" it is.', 'a "" b'])))
def test_unescaped_quotes_cost_no_row(folder, texts):
    rows = [(f"d{number}", text) for number, text in enumerate(texts)]
    content = "".join(f"{id}\t{text}\n" for id, text in [("id", "text"), *rows])
    with warnings.catch_warnings(action="ignore"):
        assert table(folder, content, "a.tsv") == rows


def test_quotes_that_may_have_joined_rows_are_named(folder):
    with pytest.warns(UserWarning, match="joined lines 2 to 4"):
        assert table(folder, 'text\n"Go\nb\n27"\nc\n') == [("Go\nb\n27",), ("c",)]


def test_paragraphs_in_a_cell_give_no_warning(folder):
    text = 'The talks ended.\nThey went on far too long,"" she said.'
    with warnings.catch_warnings(action="error"):
        assert table(folder, f'id,text\na,"{text}"\n') == [("a", text.replace('""', '"'))]


def test_a_broken_cell_of_several_lines_makes_no_rows_of_its_own(folder):
    content = 'id,text\na,"He said\nyes, "no"\nand left"\nb,fine\nc,a\0\nd,"cut\noff'
    assert table(folder, content) == [2, ("b", "fine"), 6, 7]


RECORDS = [{"id": name, "more": [{"a": 1}]} for name in ("a", "BAD", "c")]


@pytest.mark.parametrize("damage", [b'"BAD', b'"B\xe8D"', b'"B\0D"'])
@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS, indent=2),
        "\r\n".join(map(json.dumps, RECORDS)),
        "[" + ",\n ".join(map(json.dumps, RECORDS)) + "]",
        "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    ],
    ids=["list", "lines", "list of lines", "values"],
)
def test_a_bad_json_record_costs_only_itself(folder, content, damage):
    (folder / "a.json").write_bytes(content.encode().replace(b'"BAD"', damage))
    first, bad, last = (record for _, record in read_json(folder / "a.json"))
    assert [first, last] == RECORDS[::2] and isinstance(bad, InputError)


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("BZ2", bz2), ("xz", lzma)])
def test_compressed_files(folder, suffix, module):
    path, packed = folder / f"a.txt.{suffix}", module.compress("é\r\n".encode("utf-16"))
    path.write_bytes(packed)
    assert read_text(path, encoding="utf-16") == "é\r\n"
    path.write_bytes(packed[:-9])
    with pytest.raises(InputError, match="cut short"):
        read_text(path, encoding="utf-16")


def test_linked_folders_are_read_once(tmp_path):
    for name in "in", "other":
        (tmp_path / name).mkdir()
    (tmp_path / "other/a.txt").touch()
    (tmp_path / "in/link").symlink_to(tmp_path / "other")
    (tmp_path / "in/loop").symlink_to(tmp_path / "in")
    assert visible_files(tmp_path / "in") == [tmp_path / "in/link/a.txt"]
