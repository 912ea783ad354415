"""Annotation that is complete for some labels, and says nothing of the others."""

import json

import pytest
import spacy
from helpers import NAME, as_examples, blank, facts, fit, marked
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from test_relations import TRIPS

from spacy_attncnn import get_relations, set_relations
from spacy_attncnn.errors import InputError
from spacy_attncnn.pipeline.scoring import score_relations
from spacy_attncnn.relations import get_coverage
from spacy_attncnn.training.corpus import read_docs
from spacy_attncnn.training.distill import teach

NLP = spacy.blank("en")
A, B = (0, 1), (6, 7)


def partly(text, labels, *relations, nlp=NLP):
    doc = marked(nlp, text, *relations)
    set_relations(doc, get_relations(doc), labels=labels)
    return doc


def test_corpora_with_other_labels_train_one_model():
    """The first corpus has most of the weddings, and does not mark them."""
    nlp = blank()
    both, wed, met = "[a|X] hired and wed [b|X]", "[a|X] wed [b|X]", "[a|X] met [b|X]"
    jobs = [partly(both, ["employer"], (1, "employer", 0), nlp=nlp)] * 8
    jobs += [partly(text, ["employer"], nlp=nlp) for text in (wed, met)] * 8
    weddings = [partly(text, ["spouse"], (0, "spouse", 1), nlp=nlp) for text in (both, wed)]
    fit(nlp, as_examples([*jobs, *weddings, partly(met, ["spouse"], nlp=nlp)]), 80)
    found = [[label for _, label, _ in facts(nlp(marked(nlp, text)))] for text in (both, wed, met)]
    assert found == [["spouse", "employer"], ["spouse"], []]


def test_other_labels_get_no_gradient():
    nlp = blank()
    golds = [partly("[a|X] and [b|X]", [label], (0, label, 1), nlp=nlp) for label in "pq"]
    examples = as_examples(golds)
    component = fit(nlp, examples, 0).get_pipe(NAME)
    _, gradient = component.get_loss(examples, component.predict(eg.x for eg in examples))
    assert (gradient[:, 1:] != 0).tolist() == [
        [True, True, False, False],
        [False, False, True, True],
    ]


def test_scores_judge_only_the_annotated_labels():
    text = "[a|X] [b|X] [c|X]"
    gold = partly(text, ["employer"], (0, "employer", 1))
    predicted = marked(NLP, text, (0, "employer", 1), (0, "employer", 2), (1, "spouse", 2))
    scores = score_relations([Example(predicted, gold)])
    assert (scores["rel_micro_p"], scores["rel_micro_r"]) == (0.5, 1)
    assert list(scores["rel_per_type"]) == ["employer"]


@given(labels=st.sets(st.sampled_from("pqr"), min_size=1), trip=st.sampled_from(sorted(TRIPS)))
def test_the_labels_survive_storage_and_joining(labels, trip):
    doc = partly("[a|X] and [b|X]", labels)
    whole = partly("[c|X] and [d|X]", None)
    coverage = get_coverage(TRIPS[trip](Doc.from_docs([doc, whole])))
    assert {label for label in "pqr" if coverage.rules_out(A, label, B)} == labels
    assert all(coverage.rules_out((8, 9), label, (14, 15)) for label in "pqr")


def test_a_teacher_alone_gives_the_labels_that_a_text_lacks():
    teacher = fit(blank(), as_examples([marked(NLP, "[a|X] and [b|X]", (0, "p", 1))]), 30)
    docs = teach([partly("[a|X] and [b|X]", labels) for labels in (["q"], ["p"])], [teacher])
    assert [get_relations(doc)[0].score for doc in docs] == pytest.approx([1, 0.5], abs=0.02)


def test_jsonl_and_any_other_corpus_can_say_so(cli, tmp_path):
    record = {"text": "a and b", "entities": [[*A, "X"], [*B, "X"]]}
    record["relations"] = [{"head": 0, "tail": 1, "label": "p"}]
    for fields, options, expected in [
        ({}, [], None),
        ({"annotated_labels": ["p", "q"]}, [], {"p", "q"}),
        ({}, ["--own-labels-only"], {"p"}),
    ]:
        (tmp_path / "a.jsonl").write_text(json.dumps(record | fields))
        cli("convert", tmp_path / "a.jsonl", "-o", tmp_path / "a.spacy", *options)
        (doc,) = read_docs(tmp_path / "a.spacy", Vocab())
        assert get_coverage(doc).labels_at(A) == expected
    assert "For some labels only: 1." in cli("debug", tmp_path / "a.spacy")
    (tmp_path / "a.jsonl").write_text(json.dumps(record | {"annotated_labels": "p"}))
    assert "must be a list" in cli("convert", tmp_path / "a.jsonl", "-o", tmp_path / "b", status=1)


def test_mistaken_labels_are_named():
    for labels in "employer", [], [1]:
        with pytest.raises(InputError, match="must be a list"):
            partly("[a|X] [b|X]", labels)
    with pytest.warns(UserWarning, match="annotated labels: employr"):
        fit(blank(), as_examples([partly("[a|X] [b|X] [c|X]", ["employr"], (0, "employer", 1))]), 0)
