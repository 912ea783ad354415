import random

import numpy as np
import pytest
import spacy
from helpers import as_examples, blank, facts, fit, marked, needs_sm
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_attncnn import Relation, get_relations, set_relations
from spacy_attncnn.models.vectors import WordVectors
from spacy_attncnn.relations import UNTYPED, get_coverage
from spacy_attncnn.training import augment, nouns
from spacy_attncnn.training.corpus import read_docs, write_docs
from spacy_attncnn.training.distill import teach

ENGLISH = spacy.blank("en")


def storm(*relations):
    text = f"a rain [storm|{UNTYPED}] caused [floods|{UNTYPED}] in town"
    return marked(ENGLISH, text, *relations, pos="DET NOUN NOUN VERB NOUN ADP NOUN".split())


def pairs(docs):
    return [tuple(entity.text for entity in doc.ents) for doc in docs]


def test_the_last_noun_of_a_run_becomes_an_entity_and_only_the_marked_pair_keeps_its_gold():
    pieces = list(nouns.split_pairs([nouns.with_nouns(storm((0, "causes", 1)))]))
    assert pairs(pieces) == [("storm", "floods"), ("storm", "town"), ("floods", "town")]
    assert [facts(piece) for piece in pieces] == [[("storm", "causes", "floods")], [], []]
    assert [bool(get_coverage(piece)) for piece in pieces] == [True, False, False]


@given(tags=st.lists(st.sampled_from(["NOUN", "VERB", "DET"]), min_size=1, max_size=40))
def test_a_piece_is_a_stretch_of_the_text_around_two_near_nouns(tags):
    doc = Doc(Vocab(), list(map(str, range(len(tags)))), pos=tags)
    ends = [i for i, tag in enumerate(tags) if tag == "NOUN" and tags[i + 1 : i + 2] != [tag]]
    near = [(a, b) for a in ends for b in ends if 0 <= b - a - 1 <= nouns.DISTANCE]
    pieces = list(nouns.split_pairs([nouns.with_nouns(doc)]))
    assert pairs(pieces) == [(str(a), str(b)) for a, b in near]
    for piece, (a, b) in zip(pieces, near, strict=True):
        assert piece.text == doc[max(a - nouns.MARGIN, 0) : b + 1 + nouns.MARGIN].text_with_ws


def test_rewording_keeps_the_tags_the_entities_and_the_inflection():
    words = ["storm", "gale", "storms", "floods", "waves", "caused", "made", "provoked"]
    vectors = WordVectors(words, np.arange(len(words)), np.eye(len(words), dtype="f") + 1)
    original = storm((0, "causes", 1))
    copies = list(augment.reworded([original], 40, vectors, random.Random(0)))
    assert {copy[3].text for copy in copies} == {"caused", "provoked"}
    assert {copy[2].text for copy in copies} == {"storm", "gale", "made"}
    for copy in copies:
        assert [(t.pos, t.ent_iob) for t in copy] == [(t.pos, t.ent_iob) for t in original]
        assert copy[0].text == "a" and not get_coverage(copy)


@needs_sm
def test_distilling_nouns_gives_one_pair_to_a_text(cli, tmp_path):
    gold = storm((0, "causes", 1))
    write_docs([gold], tmp_path / "train.spacy")
    fit(blank(), as_examples([gold])).to_disk(tmp_path / "teacher")
    (tmp_path / "v.txt").write_text("storm 1 0\ngale 1 1\n")
    (tmp_path / "more.txt").write_text("The storm caused floods. It was over.")
    cli(
        *("distill", tmp_path / "train.spacy", "--teacher", tmp_path / "teacher", "--nouns"),
        *("--text", tmp_path / "more.txt", "--vectors", tmp_path / "v.txt", "--swaps", 5),
        *("-o", tmp_path / "soft.spacy"),
    )
    docs = list(read_docs(tmp_path / "soft.spacy", Vocab()))
    assert {len(doc.ents) for doc in docs} == {2} and all(map(get_coverage, docs))
    assert ("gale", "floods") in pairs(docs)
    (silver,) = (doc for doc in docs if doc.text.startswith("The storm"))
    assert facts(silver) == [("storm", "causes", "floods")]
    assert get_relations(silver)[0].score == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("multi_label", [False, True])
def test_a_student_gives_the_teachers_probability_at_any_temperature(multi_label):
    gold = storm()
    set_relations(gold, [Relation(gold.ents[0], "causes", gold.ents[1], 0.9)])
    nlp = fit(blank(temperature=2, multi_label=multi_label), as_examples([gold]), steps=200)
    assert get_relations(nlp(storm()))[0].score == pytest.approx(0.9, abs=0.05)


@pytest.mark.parametrize(
    "gold", [[(0, "near", 1)], [(1, "near", 0)], [(0, "near", 1), (1, "near", 0)]]
)
def test_a_symmetric_label_keeps_its_full_probability(gold):
    teacher = fit(blank(symmetric=["near"]), as_examples([storm((0, "near", 1))]), 30)
    (doc,) = teach([storm(*gold)], [teacher])
    assert [rel.score for rel in get_relations(doc)] == [pytest.approx(1, abs=0.02)]


def test_gold_that_the_teacher_cannot_give_keeps_its_full_probability():
    teacher = fit(blank(), as_examples([storm((0, "near", 1))]), 30)
    (doc,) = teach([storm((0, "causes", 1))], [teacher])
    assert {rel.label: rel.score for rel in get_relations(doc)}["causes"] == 1


def test_a_student_adds_up_the_directions_of_its_symmetric_label():
    gold = storm()
    one, other = gold.ents
    set_relations(gold, [Relation(one, "near", other, 0.5), Relation(other, "near", one, 0.45)])
    nlp = fit(blank(symmetric=["near"]), as_examples([gold]), steps=100)
    assert get_relations(nlp(storm()))[0].score == pytest.approx(0.95, abs=0.05)


def test_teachers_are_averaged():
    teachers = [fit(blank(), as_examples([storm((0, label, 1))]), 30) for label in "ab"]
    (doc,) = teach([storm()], teachers)
    scores = {rel.label: rel.score for rel in get_relations(doc)}
    assert scores == pytest.approx({"a": 0.5, "b": 0.5}, abs=0.02)
