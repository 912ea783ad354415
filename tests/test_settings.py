"""Entity types, missing components and settings do the right thing, or name the cause."""

import warnings

import pytest
import spacy
from helpers import NAME, SMALL, as_examples, assert_same, blank, facts, fit, marked, needs_sm
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc

from spacy_attncnn import Relation, get_relations, set_relations
from spacy_attncnn.errors import InputError

TEXT = "Ada Lindqvist works for Norvik Labs."
FACT = "Ada Lindqvist", "works_for", "Norvik Labs"


def load(path, **settings):
    return spacy.load(path, config={"components": {NAME: settings}})


def born(nlp, person, place):
    text = f"[Marie Curie|{person}] was born in [Warsaw|{place}] ."
    return marked(nlp, text, pos="PROPN PROPN AUX VERB ADP PROPN PUNCT".split())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("person", ["PERSON", "PER", "person", "Peop"])
@pytest.mark.parametrize("place", ["GPE", "LOCATION", "CITY", "location", "gpe"])
def test_the_usual_names_of_a_type_make_no_difference(person, place):
    nlp = spacy.blank("en")
    nlp.add_pipe(NAME)
    expected, doc = nlp(born(nlp, "PERSON", "GPE")), nlp(born(nlp, person, place))
    assert facts(doc) == [("Marie Curie", "place_of_birth", "Warsaw")]
    assert get_relations(doc)[0].score == get_relations(expected)[0].score
    assert get_relations(doc)[0].tail.label_ == place


def test_a_model_keeps_apart_the_types_that_its_corpus_does():
    nlp = blank()
    golds = [
        marked(nlp, f"[a|{person}] in [b|{place}]", (0, label, 1))
        for person, place, label in [("Peop", "CITY", "town"), ("PERSON", "COUNTRY", "land")]
    ]
    golds.append(marked(nlp, "[a|Peop] in [b|Loc]", (0, "place", 1)))
    fit(nlp, as_examples(golds), 30)
    assert len(nlp.get_pipe(NAME).scheme.types) == 4
    for place, label in ("city", "town"), ("Country", "land"), ("GPE", "place"):
        assert facts(nlp(marked(nlp, f"[a|PER] in [b|{place}]"))) == [("a", label, "b")]


def test_an_unknown_type_is_named_once(nlp):
    with warnings.catch_warnings(record=True) as given_warnings:
        warnings.simplefilter("always")
        for _ in range(3):
            doc = nlp.get_pipe(NAME)(marked(nlp, "[a|PERSON] works for [b|ORG] on [c|GENE]"))
    assert [str(w.message).count("'GENE'") for w in given_warnings] == [1]
    assert ("a", "works_for", "b") in facts(doc)


@pytest.mark.filterwarnings("error")
def test_type_pairs_take_the_usual_names(model_path):
    nlp = load(model_path, candidates={"type_pairs": [["organisation", "per"]]})
    assert facts(nlp(TEXT[:-1] + ", which is based in Bergen.")) == [FACT]


@pytest.mark.parametrize("pair", [["PERSN", "ORG"], ["GPE", "GPE"]])
def test_type_pairs_that_match_nothing_are_named(model_path, pair):
    with pytest.warns(UserWarning, match=f"type_pairs has .*{pair[0]}"):
        assert facts(load(model_path, candidates={"type_pairs": [pair]})(TEXT)) == []


@given(data=st.data())
def test_without_a_segmenter_no_fact_crosses_a_sentence(nlp, texts, data):
    text = " ".join(data.draw(st.lists(st.sampled_from(texts), min_size=2, max_size=5)))
    with nlp.select_pipes(disable="sentencizer"):
        doc = nlp(text)
    assert not doc.has_annotation("SENT_START")
    assert_same([doc], [nlp(text)])


@needs_sm
def test_a_disabled_parser_changes_no_fact():
    text = "Marie Curie\n\nAnna Berg was born in Oslo. Tom Hill died in Paris."
    nlp = spacy.load("en_core_web_sm", disable=["parser"])
    nlp.add_pipe(NAME)
    assert facts(nlp(text)) == [
        ("Anna Berg", "place_of_birth", "Oslo"),
        ("Tom Hill", "place_of_death", "Paris"),
    ]


@given(spaces=st.lists(st.sampled_from(["", "\n", "\xa0", "  ", "\r\n"]), min_size=5, max_size=5))
def test_white_space_changes_no_score(nlp, spaces):
    def predicted(gaps):
        tagged = zip(
            ["Ada", "works", "for", "Orvane", "."], ["B-PERSON", *"OO", "B-ORG", "O"], strict=True
        )
        tokens = [t for pair, gap in zip(tagged, gaps, strict=True) for t in (pair, (gap, "O"))]
        words, ents = map(list, zip(*(token for token in tokens if token[0]), strict=True))
        (rel,) = get_relations(nlp.get_pipe(NAME)(Doc(nlp.vocab, words, ents=ents)))
        weights = zip(rel.attention.span, rel.attention.head, strict=True)
        return [rel.score, *(weight for token, weight in weights if not token.is_space)]

    assert predicted(spaces) == pytest.approx(predicted([""] * 5), abs=1e-5)


def test_each_extension_has_its_own_components_relations(nlp, model_path):
    other = load(model_path, extension="facts", threshold=0.0)
    nlp.add_pipe(NAME, name="second", source=other)
    doc = nlp("Orvane sued Vantrel over a patent. " + TEXT)
    for doc in doc, Doc(nlp.vocab).from_bytes(nlp(doc).to_bytes()):  # noqa: B020
        assert (len(doc._.relations), len(doc._.facts), len(get_relations(doc))) == (1, 2, 3)
        assert (len(doc._.relation_attention), len(doc._.facts_attention)) == (1, 2)
    set_relations(doc, [Relation(doc[:1], "gold", doc[2:3])])
    assert len(doc._.relations) == len(doc._.facts) == 1


@pytest.mark.parametrize("configured", [None, 0.5])
def test_an_assigned_threshold_is_saved(model_path, tmp_path, configured):
    nlp = spacy.blank("en")
    nlp.add_pipe(NAME, source=load(model_path, threshold=configured)).threshold = 0.99
    nlp.to_disk(tmp_path / "a")
    spacy.load(tmp_path / "a").to_disk(tmp_path / "b")
    rebuilt = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    for again in spacy.load(tmp_path / "a"), spacy.load(tmp_path / "b"), rebuilt:
        assert again.get_pipe(NAME).threshold == 0.99
    assert load(tmp_path / "a", threshold=0.5).get_pipe(NAME).threshold == 0.5


def test_symmetric_set_at_load_merges_the_directions(nlp, model_path, tmp_path):
    load(model_path, symmetric=["works_for"]).to_disk(tmp_path)
    text = "Norvik Labs hired Ada Lindqvist."
    (directed,) = get_relations(nlp(text))
    assert directed.head.text == "Ada Lindqvist"
    for merging in load(model_path, symmetric=["works_for"]), spacy.load(tmp_path):
        (merged,) = get_relations(merging(text))
        assert (merged.head.text, merged.label) == ("Norvik Labs", "works_for")
        assert merged.score >= directed.score - 1e-6


def test_a_mistyped_symmetric_is_an_error(model_path):
    with pytest.raises(InputError, match="'work_for', but the labels are .*works_for"):
        load(model_path, symmetric=["work_for"])(TEXT)
    nlp = blank(symmetric=["naer"])
    with pytest.raises(InputError, match="'naer'"):
        fit(nlp, as_examples([marked(nlp, "[a|X] [b|X] [c|X]", (0, "near", 1))]), 1)


@pytest.mark.parametrize(
    ("model", "rate"), [({"encoder_depth": 0}, 0.3), ({"type_width": 0}, 0.3), ({}, 30)]
)
def test_entity_dropout_that_would_do_nothing_is_an_error(model, rate):
    with pytest.raises(InputError, match="entity_dropout"):
        nlp = blank(model=SMALL | model, entity_dropout=rate)
        fit(nlp, as_examples([marked(nlp, "[a|X] [b|X] [c|X]", (0, "near", 1))]), 1)


def test_data_that_misleads_gets_a_warning():
    nlp = blank()
    with pytest.warns(UserWarning, match="Every annotated pair"):
        fit(nlp, as_examples([marked(nlp, "[a|X] [b|X]", (0, "near", 1))]), 1)
    with pytest.warns(UserWarning, match="lacks these labels.*: far"):
        nlp.evaluate(as_examples([marked(nlp, "[a|X] [b|X]", (0, "far", 1))]))
