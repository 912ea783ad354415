"""UBIAI, pair columns, FewRel and DyGIE, and compressed exports."""

import gzip

import pytest
from exports import FAULTS, NLP, A, entities, negatives, read, write
from helpers import facts

from spacy_attncnn import get_relations
from spacy_attncnn.errors import InputError
from spacy_attncnn.relations import get_coverage
from spacy_attncnn.training.corpus import read_docs


@pytest.mark.parametrize(
    ("name", "fact"),
    [
        ("ubiai.json", ("Ines Varga", "WORKS_FOR", "Orvane")),
        ("csv-offset-columns.csv", ("Ines Varga", "works_for", "Orvane")),
        ("fewrel.json", ("Ines Varga", "works_for", "Orvane")),
        ("webanno.tsv", ("Ines", "works_for", "Orvane")),
        ("doccano-tokens-key.jsonl", A),
    ],
)
def test_one_relation_plain_or_compressed(cli, tmp_path, name, fact):
    packed = write(tmp_path / f"{name}.gz", gzip.compress((FAULTS / name).read_bytes()))
    for path in FAULTS / name, packed:
        cli("convert", path, "-o", tmp_path / "out.spacy")
        (doc,) = read_docs(tmp_path / "out.spacy", NLP.vocab)
        assert facts(doc) == [fact]
        assert not doc.has_annotation("SENT_START")


# UBIAI


def ubiai(*relations, inclusive=0):
    spans = [("Orvane", 3, 1, "ORG"), ("Ada", 16, 3, "PER"), ("Oslo", 23, 5, "LOC")]
    return {
        "document": "😀 Orvane hired Ada in Oslo",
        "tokens": [
            {"text": text, "start": at, "end": at + len(text) - inclusive}
            | {"token_start": token, "entityLabel": type}
            for text, at, token, type in spans
        ],
        "relations": [{"head": h, "child": c, "relationLabel": "works_for"} for h, c in relations],
    }


@pytest.mark.parametrize("inclusive", [0, 1])
def test_ubiai_relations_name_first_tokens(tmp_path, inclusive):
    (doc,) = read(tmp_path / "a.txt", [ubiai((3, 1), inclusive=inclusive)])
    assert facts(doc) == [A]
    assert negatives(doc) == [("Orvane", "Oslo"), ("Ada", "Oslo")]


def test_an_entity_without_a_quote_counts_as_the_others_do(tmp_path):
    item = ubiai((3, 1))
    del item["tokens"][0]["text"]
    assert facts(read(tmp_path / "a.json", [item])[0]) == [A]


def test_ubiai_with_a_dangling_relation_gives_no_negatives(tmp_path):
    with pytest.raises(InputError, match=r"record 1.*entity 9"):
        read(tmp_path / "a.json", [ubiai((3, 1), (3, 9))])
    (doc,) = read(tmp_path / "a.json", skip_broken=True)
    assert (facts(doc), negatives(doc)) == ([A], [])


# Pair columns

TEXT = "Ada left and Ada joined Orvane"


@pytest.mark.parametrize(
    ("columns", "cells", "head_start"),
    [
        ("head,head_offset,tail,tail_offset", "Ada,0,Orvane,24", 0),
        ("head,head_offset,tail,tail_offset", "Ada,0.0,Orvane,24.0", 0),
        ("head,head_offset,tail,tail_offset", "Ada,1,Orvane,25", 0),
        ("head,head_offset,tail,tail_offset", "Ada,3,Orvane,5", 13),
        ("head,head_offset,tail,tail_offset", "Ada,,Orvane,24", 13),
        ("e1_start,e1_end,e2_start,e2_end", "0,3,24,30", 0),
        (
            "Subject,Subject Start,Subject End,Object,objectStart,objectEnd",
            "ada,0,2,Orvane,24,29",
            0,
        ),
        ("entity_1,entity_1_span,entity_2,entity_2_span", 'Ada,"[0, 3]",Orvane,"(24, 30)"', 0),
        ("chunk1,firstCharEnt1,chunk2,firstCharEnt2,direction", "Orvane,24,Ada,0,2", 0),
        ("head,tail", "Ada,orvane", 13),
    ],
)
def test_column_layouts(tmp_path, columns, cells, head_start):
    (doc,) = read(tmp_path / "a.csv", f"sentence,relation,{columns}\n{TEXT},works_for,{cells}\n")
    assert facts(doc) == [A]
    assert get_relations(doc)[0].head.start_char == head_start
    assert len(doc.ents) == 2


@pytest.mark.parametrize(
    ("columns", "cells", "cause"),
    [
        ("head,head_offset,tail,tail_offset", "Ada,5,Orvane,24", "should hold 'Ada'"),
        ("head,head_offset,tail,tail_offset", "Ada,x,Orvane,24", "whole number"),
        ("e1_start,e1_end,e2_start,e2_end", "0,2,24,29", "inclusive"),
        ("e1_start,e1_end,e2_start,e2_end", "0,1,5,6", "whole words"),
        ("head,tail", "Ad,Orvane", "'Ad' is not in the text"),
        ("head,tail", ",Orvane", "need a name"),
        ("head,tail,direction", "Ada,Orvane,left", "direction"),
    ],
)
def test_columns_that_do_not_fit_are_refused(tmp_path, columns, cells, cause):
    with pytest.raises(InputError, match=f"line 2.*{cause}"):
        read(tmp_path / "a.csv", f"text,label,{columns}\n{TEXT},works_for,{cells}\n")


def test_columns_with_types_negatives_and_no_spaces(tmp_path):
    rows = [
        "text;label;head;tail;head_type;tail_type",
        "安娜加入了奥凡;works_for;安娜;奥凡;PER;ORG",
        "Bergen Airport serves Bergen;serves;Bergen Airport;Bergen;FAC;GPE",
        "Ada sued Orvane;NA;Ada;Orvane;PER;ORG",
        "Bo met Orvane;;Bo;Orvane;PER;ORG",
    ]
    chinese, nested, negative, unlabelled = read(tmp_path / "a.csv", "\r\n".join(rows))
    assert entities(chinese) == [("安娜", "PER"), ("奥凡", "ORG")]
    assert get_relations(nested)[0].tail.start_char == 22
    assert (negatives(negative), negatives(unlabelled)) == ([("Ada", "Orvane")], [])


def test_columns_in_json_and_markers_before_columns(tmp_path):
    row = {"sentence": TEXT, "relation": "works_for", "head": "Ada", "head_offset": 0}
    assert facts(read(tmp_path / "a.json", [row | {"tail": "Orvane"}])[0]) == [A]
    rows = "text,label,e1,e2\n<e1>Ada</e1> joined <e2>Orvane</e2>,works_for,Ada,Orvane"
    assert read(tmp_path / "a.csv", rows)[0].text == "Ada joined Orvane"


# FewRel and DyGIE


def test_fewrel_takes_the_nearest_mentions_and_directions(tmp_path):
    item = {"tokens": TEXT.split(), "h": ["orvane", "Q2", [[5]]], "t": ["ada", "Q1", [[0], [3]]]}
    data = {"works_for(e2,e1)": [item], "employs": [{"tokens": []}, item]}
    with pytest.raises(InputError, match="sentence 1 of 'employs'"):
        read(tmp_path / "a.json", data)
    one, other = read(tmp_path / "a.json", skip_broken=True)
    assert (facts(one), facts(other)) == ([A], [("Orvane", "employs", "Ada")])
    assert [entity.start for entity in one.ents] == [3, 5]
    (unlabelled,) = read(tmp_path / "a.json", [item])
    assert not get_coverage(unlabelled)


DYGIE = {
    "doc_key": "d1",
    "sentences": [["Bo", "left", "."], ["Ada", "Lee", "joined", "Orvane", "."]],
    "ner": [[[0, 0, "PER"]], [[3, 4, "PER"], [6, 6, "ORG"]]],
    "relations": [[], [[3, 4, 6, 6, "works_for"]]],
}


def test_dygie_counts_through_the_document(tmp_path):
    (doc,) = read(tmp_path / "a.json", DYGIE)
    assert facts(doc) == [("Ada Lee", "works_for", "Orvane")]
    assert [sentence.start for sentence in doc.sents] == [0, 3]
    (doc,) = read(tmp_path / "a.json", {k: v for k, v in DYGIE.items() if k != "relations"})
    assert (len(doc.ents), negatives(doc)) == (3, [])
