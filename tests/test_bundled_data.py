"""The bundled model's own training data in assets/bundled, and its readers."""

import random

import pytest
from bundling import written
from bundling.labels import LABELS
from bundling.texts import key, overlap


def assert_well_formed(passage):
    for head, label, tail in *passage.facts, *passage.unsure:
        assert label in LABELS and not overlap(head, tail), passage
        for start, end in head, tail:
            assert len(passage.text[start:end].strip()) == end - start > 0, passage


@pytest.mark.parametrize("topic", written.topics())
def test_every_pattern_gives_its_facts(topic):
    rng = random.Random(0)
    for pattern in written.patterns(topic):
        passage = written.fill(pattern, rng)
        assert_well_formed(passage)
        assert {fact[1] for fact in passage.facts} == {fact[1] for fact in pattern.facts}


def test_every_imagined_sentence_is_labelled():
    texts = written.imagined()
    passages = list(written.labelled("imagined", texts))
    assert {passage.text for passage in passages} == set(texts)
    for passage in passages:
        assert_well_formed(passage)


@pytest.mark.parametrize("split", ["dev", "test"])
def test_no_held_out_sentence_is_trained_on(split):
    assert not {passage.text for passage in written.plain(split)} & set(written.imagined())


def test_a_file_of_labels(tmp_path, monkeypatch):
    texts = "Ada left Orvane.", "She left Orvane.", "Not in the file."
    lines = f"{key(texts[1])}+\t0-3 employer 9-15", f"{key(texts[0])}\t0-3 employer? 9-15", "0" * 8
    (tmp_path / "labelled").mkdir()
    (tmp_path / "labelled/own.txt").write_text("\n".join(lines))
    monkeypatch.setattr(written, "FOLDER", tmp_path)
    fact = (0, 3), "employer", (9, 15)
    assert [
        (p.text, p.facts, p.unsure, p.has_pronouns) for p in written.labelled("own", texts)
    ] == [
        (texts[1], [fact], [], True),
        (texts[0], [], [fact], False),
    ]
