"""Telling the annotation formats apart."""

import json
from collections import Counter

import pytest
from exports import FAULTS, read, write
from helpers import SHARED, needs_shared
from hypothesis import given
from hypothesis import strategies as st
from test_biomedical_formats import bioc, bioc_xml, pubtator
from test_record_formats import DYGIE, ubiai

from spacy_attncnn.errors import InputError
from spacy_attncnn.formats.detect import annotation_files, detect_format

SPANS = [{"start": 0, "end": 3, "label": "PER"}, {"start": 11, "end": 17, "label": "ORG"}]
RECORDS = {
    "jsonl": {"text": "Ada joined Orvane", "entities": SPANS},
    "prodigy": {"text": "Ada joined Orvane", "spans": SPANS},
    "doccano": json.loads((FAULTS / "doccano-tokens-key.jsonl").read_text()),
    "spert": {"tokens": ["Ada", "left"], "entities": [{"start": 0, "end": 1, "type": "PER"}]},
    "opennre": {"token": ["a", "b"], "h": {"pos": [0, 1]}, "t": {"pos": [1, 2]}},
    "ubiai": ubiai(),
    "dygie": DYGIE,
    "bioc": bioc(),
}
STRAYS = {"tokens": ["a"], "h": 1, "answer": "yes", "annotations": "none", "ner": [], "text": "a"}
STRAYS |= {"sentences": ["a"], "document": "a.txt", "passages": ["a"], "spans": 2, "data": {}}


@given(st.sampled_from(sorted(RECORDS)), st.sets(st.sampled_from(sorted(STRAYS))))
def test_stray_keys_do_not_change_the_format(tmp_path, format, keys):
    item = {key: STRAYS[key] for key in keys} | RECORDS[format]
    assert detect_format(write(tmp_path / "a.json", item)) == format


@pytest.mark.parametrize("first", ['{"text": "cut sh', "exported today", "[1]", '{"h": {}}'])
@pytest.mark.parametrize("name", ["a.jsonl", "a.txt"])
def test_a_broken_first_record_does_not_hide_the_format(tmp_path, name, first):
    line = json.dumps(DYGIE)
    assert detect_format(write(tmp_path / name, f"{first}\n{line}\n{line}")) == "dygie"


def test_untouched_records_do_not_hide_the_format(tmp_path):
    items = [{"text": "a", "entities": [], "relations": []}] * 500 + [RECORDS["doccano"]]
    assert detect_format(write(tmp_path / "a.json", items)) == "doccano"


def test_the_files_of_a_folder(tmp_path):
    files = {"a.PubTator": pubtator(), "a.xml": bioc_xml(bioc()), "b.jsonl.gz": "", "c.zip": ""}
    files |= {"TypeSystem.xml": "<typeSystemDescription/>", "pom.xml": "<p/>", "README.txt": "Hi"}
    for name, content in files.items():
        write(tmp_path / name, content)

    def names(format):
        return [file.name for file in annotation_files(tmp_path, format, Counter())]

    assert names(None) == ["a.PubTator", "a.xml", "b.jsonl.gz"]
    assert names("pubtator") == ["a.PubTator"]


@needs_shared
@pytest.mark.parametrize(
    "name", ["core/test.json.gz", "webred/webred_5.jsonl.gz", "knowledgenet/train.folds123.json.gz"]
)
def test_other_layouts_are_not_taken_for_known_ones(name):
    with pytest.raises(InputError, match="cannot tell the format"):
        read(SHARED / "data" / name)
