import re

import pytest
import spacy
from helpers import SHARED, marked, needs_shared
from spacy.training import Example

from spacy_attncnn import get_relations, set_relations
from spacy_attncnn.pipeline.scoring import score_relations

NLP = spacy.blank("en")
TEXT = "[a|X] [b|X] . [c|X]"


def pair(answer):
    name, _, direction = answer.partition("(")
    return marked(NLP, "[a|X] [b|X]", (1, name, 0) if direction == "e2,e1)" else (0, name, 1))


@needs_shared
@pytest.mark.parametrize("number", [1, 2, 3, 5])
def test_scores_are_the_official_scorers(number):
    folder = SHARED / "data/semeval2010/scorer-examples"
    key, proposed = (
        dict(line.split() for line in (folder / f"{name}{number}.txt").read_text().splitlines())
        for name in ("answer_key", "proposed_answer")
    )
    scores = score_relations(Example(pair(proposed.get(i, "Other")), pair(key[i])) for i in key)
    report = (folder / f"result_scores{number}.txt").read_text()
    _, undirected, official = re.findall(r"MACRO-averaged result.*\n.*F1 = +([\d.]+)", report)
    assert f"{100 * scores['rel_macro_f']:.2f}" == official
    assert f"{100 * scores['rel_macro_f_undirected']:.2f}" == undirected


def test_a_relation_that_was_no_candidate_is_a_miss():
    gold = marked(NLP, TEXT, (0, "r", 1), (0, "r", 2))
    scores = score_relations([Example(marked(NLP, TEXT, (0, "r", 1)), gold)])
    assert (scores["rel_micro_p"], scores["rel_micro_r"]) == (1, 0.5)


def test_only_annotated_pairs_count():
    gold, predicted = marked(NLP, TEXT, (0, "r", 1)), marked(NLP, TEXT, (0, "r", 1), (1, "r", 2))
    assert score_relations([Example(predicted, gold)])["rel_micro_p"] == 0.5
    set_relations(gold, get_relations(gold), pairs=[])
    assert score_relations([Example(predicted, gold)])["rel_micro_p"] == 1
    assert score_relations([Example(predicted, marked(NLP, TEXT))])["rel_micro_p"] is None


def test_direction_counts_unless_the_label_is_symmetric():
    examples = [Example(marked(NLP, TEXT, (1, "r", 0)), marked(NLP, TEXT, (0, "r", 1)))]
    assert score_relations(examples)["rel_micro_f"] == 0
    assert score_relations(examples, symmetric=["r"])["rel_micro_f"] == 1
