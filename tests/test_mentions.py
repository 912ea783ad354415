"""Pronouns and missed names as arguments, and one label for each fact."""

from dataclasses import replace

import numpy as np
import pytest
import spacy
from helpers import NAME, as_examples, blank, facts, fit, marked
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc, Span

from spacy_attncnn import Relation, get_relations, set_relations
from spacy_attncnn.mentions import english
from spacy_attncnn.models.tokens import Tokens
from spacy_attncnn.pipeline.candidates import adding_mentions, sentence_pairs
from spacy_attncnn.pipeline.decode import Prediction
from spacy_attncnn.pipeline.loading import pipe_with_entities
from spacy_attncnn.pipeline.scheme import Scheme

NLP = spacy.blank("en")
CANDIDATES = adding_mentions(sentence_pairs())


def tagged(text, nlp=NLP):
    """From "She/PRON met/VERB [Ada|PERSON]/PROPN"."""
    words, tags = zip(*(word.rsplit("/", 1) for word in text.split()), strict=True)
    return marked(nlp, " ".join(words), pos=list(tags))


def mentions(docs):
    tokens = Tokens(docs)
    spans, labels, _, _ = CANDIDATES(tokens)
    words = [token.text for doc in docs for token in doc]
    names = tokens.strings(labels)
    return [f"{' '.join(words[a:b])}:{name}" for (a, b), name in zip(spans, names, strict=True)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "She/PRON left/VERB [Oslo|GPE]/PROPN ,/PUNCT where/SCONJ",
            "She:PRONOUN,Oslo:GPE,where:PRONOUN",
        ),
        ("says/VERB that/SCONJ firms/NOUN that/PRON fail/VERB", "that:PRONOUN"),
        ("the/DET WHO/PROPN ,/PUNCT whose/DET", "WHO:NAME,whose:PRONOUN"),
        ("met/VERB Orvane/PROPN CEO/PROPN Ada/PROPN Lind/PROPN", "Orvane:NAME,Ada Lind:NAME"),
        ("at/ADP Tessel/PROPN &/CCONJ Quill/PROPN &/CCONJ more/ADJ", "Tessel & Quill:NAME"),
        ("at/ADP Tessel/PROPN -/PUNCT [Oslo|GPE]/PROPN", "Tessel:NAME,Oslo:GPE"),
        ("a/DET Danish/ADJ firm/NOUN", "Danish:NORP"),
        ("Stripe/NOUN grew/VERB", "Stripe:NAME"),
        ("Arsenal/ADJ winger/NOUN [Saka|PERSON]/PROPN", "Arsenal:NAME,Saka:PERSON"),
        ("Heavy/ADJ rain/NOUN fell/VERB ./PUNCT Roads/NOUN in/ADP town/NOUN", ""),
        ("The/DET firm/NOUN left/VERB the/DET group/NOUN", "The firm:PRONOUN,the group:PRONOUN"),
        ("in/ADP the/DET company/NOUN car/NOUN", ""),
        ("[The/DET Who|ORG]/PRON", "The Who:ORG"),
    ],
)  # fmt: skip
def test_what_counts_as_a_mention(text, expected):
    assert ",".join(mentions([tagged(text)])) == expected


WORDS = st.sampled_from([*english.PRONOUNS[:6], "Ada", "Lind", "CEO", "&", "de", "ran", "\n", "."])
TAGS = st.sampled_from(["PROPN", "PRON", "NOUN", "ADJ", "VERB", "PUNCT", "SPACE"])


@settings(max_examples=80, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.tuples(WORDS, TAGS, st.booleans()), max_size=9), max_size=4))
def test_entities_stay_and_no_mention_overlaps_or_depends_on_the_batch(texts):
    docs = []
    for text in texts:
        doc = Doc(NLP.vocab, [word for word, _, _ in text], pos=[tag for _, tag, _ in text])
        doc.ents = [Span(doc, i, i + 1, "X") for i, token in enumerate(text) if token[2]]
        docs.append(doc)
    found = mentions(docs)
    assert found == [mention for doc in docs for mention in mentions([doc])]
    assert [m for m in found if m.endswith(":X")] == [f"{e}:X" for doc in docs for e in doc.ents]
    assert (np.diff(CANDIDATES(docs).spans.ravel()) >= 0).all()


TEXTS = {
    "entity": "[Ada|PERSON]/PROPN joined/VERB [Orvane|ORG]/PROPN",
    "pronoun": "She/PRON joined/VERB [Orvane|ORG]/PROPN",
    "missed": "[Ada|PERSON]/PROPN joined/VERB Tessel/PROPN",
}


def trained(**config):
    nlp = blank(**config)
    golds = [tagged(text, nlp) for text in TEXTS.values()]
    for gold in golds:
        set_relations(gold, [Relation(gold[:1], "joins", gold[2:])])
    return fit(nlp, as_examples(golds), steps=30)


def kinds_found(nlp, run=None):
    docs = (run or nlp.pipe)([tagged(text, nlp) for text in TEXTS.values()])
    return [kind for kind, doc in zip(TEXTS, docs, strict=True) if facts(doc)]


def test_a_model_gets_mentions_only_if_it_was_trained_with_them(tmp_path):
    assert kinds_found(trained(keep_unresolved=True)) == ["entity"]
    nlp = trained(mentions=True)
    assert kinds_found(nlp) == ["entity", "missed"]
    assert kinds_found(nlp, lambda docs: pipe_with_entities(nlp, docs)) == ["entity"]
    nlp.to_disk(tmp_path)
    for config, expected in (
        ({"mentions": None, "keep_unresolved": True}, list(TEXTS)),
        ({"mentions": False, "keep_unresolved": True}, ["entity"]),
    ):
        assert kinds_found(spacy.load(tmp_path, config={"components": {NAME: config}})) == expected


def test_a_kept_pronoun_is_the_head_and_its_mention_and_survives_storing():
    nlp = trained(mentions=True, keep_unresolved=True)
    doc = nlp(tagged(TEXTS["pronoun"], nlp))
    (rel,) = get_relations(Doc(spacy.Vocab()).from_bytes(doc.to_bytes()))
    assert (rel.head.text, rel.head.label_, rel.tail_mention.text) == ("She", "PRONOUN", "Orvane")
    assert rel.head_mention == rel.head
    assert [entity.text for entity in doc.ents] == ["Orvane"]


@pytest.mark.parametrize(
    ("logits", "expected"),
    [
        ([1, -9, -9, 5], [("a", "leads", "b")]),
        ([-1, -9, -9, 5], [("b", "works", "a")]),
        ([1, 2, -9, -9], [("b", "leads", "a")]),
        ([-9, -9, 1, 2], [("a", "works", "b"), ("b", "works", "a")]),
    ],
)
def test_a_label_hides_the_one_that_says_less_and_its_own_weaker_direction(logits, expected):
    nlp = blank(multi_label=True, learn_type_pairs=False)
    gold = marked(nlp, "[a|X] [b|X]", (0, "leads", 1), (1, "works", 0))
    nlp.initialize(lambda: as_examples([gold]))
    component = nlp.get_pipe(NAME)
    hides = frozenset([("leads", "works"), ("leads", "leads")])
    component.scheme = Scheme.from_json(replace(component.scheme, hides=hides).to_json())
    scores = Prediction(component.make_batch([gold]), np.array([[0, *logits]], np.float32))
    component.set_annotations([gold], scores)
    assert facts(gold) == expected
