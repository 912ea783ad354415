import json
import pickle

import numpy as np
import pytest
import spacy
from helpers import assert_same, facts, marked, python
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from spacy_attncnn import Relation, get_relations, set_relations
from spacy_attncnn.relations import get_coverage, offsets

TEXT = "It rained. Ada Lindqvist works for Norvik Labs, which is based in Bergen. Then it snowed."
FACTS = [("Ada Lindqvist", "works_for", "Norvik Labs"), ("Norvik Labs", "based_in", "Bergen")]


def through_docbin(doc):
    data = DocBin(docs=[doc], store_user_data=True).to_bytes()
    return next(DocBin().from_bytes(data).get_docs(Vocab()))


TRIPS = {
    "docbin": through_docbin,
    "bytes": lambda doc: Doc(Vocab()).from_bytes(doc.to_bytes()),
    "json": lambda doc: Doc(Vocab()).from_json(json.loads(json.dumps(doc.to_json(["attncnn"])))),
    "pickle": lambda doc: pickle.loads(pickle.dumps(doc)),
    "copy": lambda doc: doc.copy(),
    "as_doc": lambda doc: doc[:].as_doc(copy_user_data=True),
}


@pytest.mark.parametrize("trip", TRIPS)
def test_predictions_survive(nlp, trip):
    doc = nlp(TEXT)
    assert facts(doc) == FACTS
    assert_same([TRIPS[trip](doc)], [doc])
    assert facts(TRIPS[trip](nlp("Nothing here."))) == []


@given(
    words=st.lists(st.text("aé😀", min_size=1, max_size=3), min_size=2, max_size=8),
    trip=st.sampled_from(sorted(TRIPS)),
    data=st.data(),
)
def test_any_gold_survives(words, trip, data):
    doc = Doc(Vocab(), words, [data.draw(st.booleans()) for _ in words])
    spans = [doc[i:j] for i in range(len(doc)) for j in range(i + 1, len(doc) + 1)]
    pairs = data.draw(
        st.sets(st.tuples(st.sampled_from(spans), st.sampled_from(spans)), max_size=4)
    )
    relations = [Relation(head=h, label="r", tail=t) for h, t in pairs if h != t]
    set_relations(doc, relations)
    found = get_relations(TRIPS[trip](doc))
    assert sorted((offsets(r.head), offsets(r.tail)) for r in found) == sorted(
        (offsets(r.head), offsets(r.tail)) for r in relations
    )


def test_cutting_and_joining(nlp):
    doc = nlp(TEXT)
    parts = [sentence.as_doc(copy_user_data=True) for sentence in doc.sents]
    assert [facts(part) for part in parts] == [[], FACTS, []]
    assert facts(Doc.from_docs(parts)) == FACTS
    assert facts(Doc.from_docs([doc, doc])) == FACTS * 2
    (rel,) = get_relations(doc[3:9].as_doc(copy_user_data=True))
    assert rel.attention.span.text == "Ada Lindqvist works for Norvik Labs"
    assert rel.attention.head.sum() == pytest.approx(1)


def test_records_of_a_cut_sentence_do_not_land_on_other_text(nlp):
    first = next(nlp(TEXT).sents).as_doc(copy_user_data=True)
    other = nlp("Bob Marlowsky works for Danvik Labs, which is based in Berlin.")
    assert facts(Doc.from_docs([first, other])) == []


@given(data=st.data())
def test_joining_keeps_each_parts_relations_and_adds_none(nlp, data):
    """The names have one length, so a cut sentence's carried records land on other entities."""
    names = st.sampled_from(["Ada", "Bob", "Cyd"])
    parts = []
    for number in range(data.draw(st.integers(2, 4))):
        sentences = [f"[{data.draw(names)}|X] met [{number}{n}|Y] ." for n in range(3)]
        doc = marked(nlp, " ".join(sentences), (0, "a", 1), (2, "b", 3), (4, "c", 5))
        parts.append(data.draw(st.sampled_from([doc[:], *doc.sents])).as_doc(copy_user_data=True))
    joined = Doc.from_docs(parts)
    for doc in joined, TRIPS["json"](joined), TRIPS["docbin"](joined):
        assert facts(doc) == [fact for part in parts for fact in facts(part)]


def test_a_carried_record_does_not_double_a_relation(nlp):
    first, second = "Orvane bought Vantrel. ", "Ada Lindqvist works for Norvik Labs."
    cut = list(nlp(first + second).sents)[1].as_doc(copy_user_data=True)
    assert facts(Doc.from_docs([nlp(first), cut])) == facts(nlp(first + second))


def test_merging_entities_adds_their_weights(nlp):
    doc = nlp(TEXT)
    before = get_relations(doc)[0].attention.head
    spacy.pipeline.merge_entities(doc)
    rel = get_relations(doc)[0]
    assert facts(doc) == FACTS and len(rel.head) == 1
    assert len(rel.attention.head) == len(rel.attention.span)
    assert rel.attention.head[0] == pytest.approx(before[:2].sum())


def test_interface(nlp):
    doc = nlp(TEXT)
    for rel, attention in zip(doc._.relations, doc._.relation_attention, strict=True):
        assert rel.attention is attention
        assert rel.head in doc.ents and type(rel.score) is float
        assert len(attention.tail) == len(attention.span)
        assert np.allclose([attention.head.sum(), attention.tail.sum()], 1)


def test_filtering_keeps_attention(nlp):
    doc, other = nlp(TEXT), nlp(TEXT)
    set_relations(doc, get_relations(doc))
    assert_same([doc], [other])


def test_not_annotated_differs_from_no_relation():
    doc = marked(spacy.blank("en"), "[a|X] [b|X] [c|X]")
    a, b, c = doc.ents
    assert not get_coverage(doc)
    set_relations(doc, [], unknown=[(a, c)])
    assert get_coverage(doc).covers(offsets(b), offsets(a))
    assert not get_coverage(doc).covers(offsets(a), offsets(c))
    set_relations(doc, [Relation(a, "Other", b)], pairs=[])
    assert facts(doc) == []
    assert get_coverage(doc).covers(offsets(a), offsets(b))
    assert not get_coverage(doc).covers(offsets(b), offsets(c))


def test_a_bad_relation_leaves_the_old_ones(nlp):
    doc = nlp(TEXT)
    for bad in Relation(doc[:1], "r", nlp(TEXT)[1:2]), Relation(doc[:1], "r", doc[:1]), "r":
        with pytest.raises(ValueError):
            set_relations(doc, [bad])
    assert facts(doc) == FACTS


def test_newer_format_is_refused(nlp):
    doc = nlp(TEXT)
    doc.user_data["._.", "attncnn", 0, 2] = [(3, None)]
    with pytest.raises(ValueError, match="version 3.*Upgrade"):
        get_relations(doc)


def test_installing_takes_no_name_and_loads_nothing_heavy():
    script = """
import sys, spacy, pytest
from spacy.tokens import Doc
nlp = spacy.blank("en")
assert "spacy_attncnn.pipeline.factory" in sys.modules and not Doc.has_extension("relations")
assert not {"gensim", "nltk", "distributed", "numba", "symspellpy"} & set(sys.modules)
Doc.set_extension("relations", default="theirs")
with pytest.raises(ValueError, match="`extension` setting"):
    nlp.add_pipe("relation_attncnn")
nlp.add_pipe("relation_attncnn", config={"extension": "facts"})
doc = nlp("")
assert (doc._.relations, doc._.facts, doc._.facts_attention) == ("theirs", [], [])
"""
    python("-c", script)
