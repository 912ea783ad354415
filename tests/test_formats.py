import contextlib
import json
from collections import Counter

import pytest
import spacy
from helpers import ROOT, SHARED, facts, marked, needs_shared
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import DocBin

from spacy_attncnn import get_relations
from spacy_attncnn.errors import InputError
from spacy_attncnn.formats import source
from spacy_attncnn.formats.convert import convert
from spacy_attncnn.relations import get_coverage, offsets
from spacy_attncnn.training.corpus import read_docs

NLP = spacy.blank("en")
CASES = ROOT / "tests" / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text())
GOOD = [name for name, result in EXPECTED.items() if "error" not in result]


def read(path, content=None, notes=None):
    if content is not None:
        path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return list(convert(path, NLP, Counter() if notes is None else notes))


def all_facts(docs):
    return sorted(fact for doc in docs for fact in facts(doc))


@pytest.mark.parametrize("name", GOOD)
def test_cases(cli, tmp_path, name):
    cli("convert", CASES / name, "-o", tmp_path / "out.spacy")
    docs, expected = list(read_docs(tmp_path / "out.spacy", NLP.vocab)), EXPECTED[name]
    assert all_facts(docs) == sorted(map(tuple, expected["relations"]))
    assert len(docs) == expected.get("docs", len(docs))
    if "first_head_start_char" in expected:
        assert get_relations(docs[0])[0].head.start_char == expected["first_head_start_char"]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("labelstudio-json-min.json", ["JSON-MIN", "no relations", "full JSON"]),
        ("spert-bad-index.json", ["spert-bad-index.json", "record 1", "entity 5"]),
    ],
)
def test_broken_cases_leave_no_output(cli, tmp_path, name, words):
    message = cli("convert", CASES / name, "-o", tmp_path / "out.spacy", status=1)
    assert all(word in message for word in words)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", [name for name in GOOD if "brat" not in name])
def test_bom_crlf_and_blank_lines(tmp_path, name):
    text = "\ufeff\r\n" + (CASES / name).read_text("utf-8").replace("\n", "\r\n\r\n")
    assert all_facts(read(tmp_path / name, text)) == all_facts(read(CASES / name))


@needs_shared
def test_samples():
    assert (
        len(all_facts(read(SHARED / "samples/prodigy"))) == 229
    )  # and 34 that are labelled No-rel
    notes = Counter()
    found = all_facts(read(SHARED / "samples/brat", notes=notes))
    assert ("Terry Pratchett", "Located", "England") in found and len(found) == 9
    assert any(note.startswith("brat events were left out (") for note in notes)


@pytest.mark.parametrize("separator", ",;\t")
def test_csv(tmp_path, separator):
    rows = [["A title"], [" Sentence", "RELATION", "E1 type"], [], ["", "", ""]]
    rows += [
        ['"<e2>Oslo</e2>, home; of\n<e1> Tessel </e1>"', "based_in", "ORG"],
        ["<e1>a</e1> <e2>b</e2>"],
    ]
    first, second = read(tmp_path / "a.csv", "\r\n".join(map(separator.join, rows)))
    assert facts(first) == [("Tessel", "based_in", "Oslo")]
    assert [entity.label_ for entity in first.ents] == ["ENTITY", "ORG"]
    assert not get_coverage(second)


def test_letter_case_makes_no_new_label(tmp_path):
    rows = (f"<e1>a</e1> <e2>b</e2>,{label}\n" for label in ("Near", "near", "near"))
    assert (
        all_facts(read(tmp_path / "a.csv", "text,label\n" + "".join(rows)))
        == [("a", "near", "b")] * 3
    )


def test_docred_goes_to_the_nearest_mentions(tmp_path):
    def mentions(type, *places):
        return [{"sent_id": s, "pos": [i, i + 1], "type": type} for s, i in places]

    item = {
        "sents": [["Ada", "left", "."], ["Ada", "of", "Oslo"]],
        "vertexSet": [mentions("PER", (0, 0), (1, 0)), mentions("LOC", (1, 2))],
        "labels": [{"h": 0, "t": 1, "r": "P19", "evidence": [1]}],
    }
    (doc,) = read(tmp_path / "a.json", [item])
    assert [(r.head.start, r.tail.start) for r in get_relations(doc)] == [(3, 5)]
    assert not get_coverage(doc).covers(offsets(doc.ents[0]), offsets(doc.ents[2]))


def test_tutorial(tmp_path):
    doc = marked(NLP, "[a b|G] binds [c|G]")
    doc.user_data["._.", "rel", None, None] = {(0, 3): {"Binds": 1.0}, (3, 0): {"Binds": 0.0}}
    DocBin(docs=[doc], store_user_data=True).to_disk(tmp_path / "a.spacy")
    assert all_facts(read(tmp_path / "a.spacy")) == [("a b", "Binds", "c")]


def test_doccano_offsets_in_code_points(tmp_path):
    item = json.loads((CASES / "doccano-utf16-offsets.jsonl").read_text("utf-8"))
    for entity in item["entities"]:
        entity["start_offset"] -= 2
        entity["end_offset"] -= 2
    assert all_facts(read(tmp_path / "a.jsonl", item)) == [("Norvik Labs", "based_in", "Bergen")]


def test_brat_roles_fragments_and_bom(tmp_path):
    (tmp_path / "a.txt").write_text("\ufeffleft and right arm of Ada", "utf-8")
    lines = "T1\tPart 1 5;16 19\tleft arm\nT2\tPer 23 26\tAda\nR1\thas Arg2:T1 Arg1:T2\n"
    assert all_facts(read(tmp_path / "a.ann", lines)) == [("Ada", "has", "left and right arm")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "a", "entities": []}\n\n{"text"', "line 3.*not valid JSON"),
        ("a.jsonl", '{"text": "a", "entities": [{"start": 0, "end": 2}]}', "line 1.*0 to 2"),
        ("a.jsonl", '{"text": "a", "entities": [{"start": 0}]}', "'end' is missing"),
        (
            "a.jsonl",
            '{"text": " Ada, Oslo", "entities": [{"start": 0, "end": 3}, {"start": 5, "end": 9}]}',
            r"moved by \+1",
        ),
        ("a.json", '[{"text": "a", "entities": []}', "cut short"),
        ("a.txt", '1\t"<e1>a</e1> <e2>b"', "line 1.*once each"),
        ("a.txt", '1\t"<e1>a</e1> <e2>b</e2>"\nOther\n\n2\t"c d"\nOther', "line 4"),
        ("a.csv", "text,label\n<e1>a</e1>, <e2>b</e2>,r", "line 2.*quotes"),
        ("a.txt", "\0\1", "binary"),
        ("a.txt", "Plain words.", "--format"),
    ],
)
def test_errors_name_the_place_and_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(tmp_path / name, content)


def test_an_oversize_record_is_refused(tmp_path):
    with pytest.raises(InputError, match="limit"):
        read(tmp_path / "a.txt", "a" * (source.MAX_RECORD + 1))


@given(parts=st.lists(st.text("ab 😀\r\n-.", max_size=5), min_size=5, max_size=5), js=st.booleans())
def test_entities_keep_their_text_wherever_they_fall(tmp_path, parts, js):
    parts[1], parts[3] = f"H{parts[1]}h", f"T{parts[3]}t"
    edges = [
        len(t.encode("utf-16-le")) // 2 if js else len(t)
        for t in ("".join(parts[:n]) for n in range(5))
    ]
    entities = [{"start": edges[n], "end": edges[n + 1], "text": parts[n]} for n in (1, 3)]
    item = {
        "text": "".join(parts),
        "entities": entities,
        "relations": [{"head": 0, "tail": 1, "label": "r"}],
    }
    (doc,) = read(tmp_path / "a.jsonl", item)
    assert doc.text == item["text"]
    assert facts(doc) == [(parts[1], "r", parts[3])]


JUNK = st.sampled_from(
    [None, -1, 0, 1.5, 10**30, True, "", " ", "x", "\ud800", [], {}, [[]], [None]]
)


def mutated(value, data):
    if not isinstance(value, (dict, list)) or not value or data.draw(st.integers(0, 9)) == 0:
        return data.draw(JUNK)
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    value[key] = mutated(value[key], data)
    return value


@settings(max_examples=1000)
@given(name=st.sampled_from(sorted(EXPECTED)), data=st.data())
def test_fuzzed_files_convert_or_get_a_clear_error(tmp_path, name, data):
    text = (CASES / name).read_bytes().decode()
    if name.endswith(".ann"):
        (tmp_path / name).with_suffix(".txt").write_bytes(
            (CASES / name).with_suffix(".txt").read_bytes()
        )
    if text[0] in "[{" and data.draw(st.booleans()):
        text = json.dumps(mutated([item for _, item in source.read_json(CASES / name)], data))
    else:
        at = data.draw(st.integers(0, len(text)))
        text = (
            text[:at]
            + data.draw(st.text('\t\n "<>e12:;*,TRE', max_size=4))
            + text[at + data.draw(st.integers(0, 6)) :]
        )
    with contextlib.suppress(InputError):
        for doc in read(tmp_path / name, text):
            assert doc.to_bytes() and all(r.head.text and r.tail.text for r in get_relations(doc))


def test_whole_numbers_may_have_a_point(tmp_path):
    entities = [{"start": 0.0, "end": 3.0}, {"start": 11.0, "end": 17.0}]
    item = {"text": "Ada joined Orvane.", "entities": entities}
    item["relations"] = [{"head": 0.0, "tail": 1.0, "label": "r"}]
    assert all_facts(read(tmp_path / "a.jsonl", item)) == [("Ada", "r", "Orvane")]
