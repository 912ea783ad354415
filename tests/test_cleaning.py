import textwrap
from itertools import pairwise

import pytest
from helpers import needs_sm
from hypothesis import given
from hypothesis import strategies as st

from spacy_attncnn import get_relations
from spacy_attncnn.errors import fail
from spacy_attncnn.extraction import run
from spacy_attncnn.extraction.cleaning import Cleaned
from spacy_attncnn.extraction.inputs import Document
from spacy_attncnn.extraction.outputs import all_rows
from spacy_attncnn.formats.record import Entity
from spacy_attncnn.pipeline.loading import load_pipeline

STORY = (
    "Marie Curie was born in Warsaw. Dr. Omar Lind, a well-known chemist, works for Microsoft in "
    "Seattle. Albert Einstein was born in Ulm, Germany, and he later moved to the United States."
)
GAPS = [" ", "  ", "\t", "\xa0", "\u202f", " \u200b", "\u2003\ufeff"]


@pytest.fixture(scope="module")
def english():
    return load_pipeline("en_core_web_sm")


@pytest.fixture(scope="module")
def small(model_path):
    return load_pipeline(str(model_path))


def found(nlp, text, entities=None, **options):
    rows = list(all_rows(run.annotate(nlp, [Document("a", text, entities)], fail, **options)))
    for row in rows:
        for role in "head", "tail":
            assert text[row[f"{role}_start"] : row[f"{role}_end"]] == row[role]
    keys = "head", "label", "tail", "sentence"
    return [tuple(Cleaned(row[key]).text for key in keys) for row in rows]


def blocks(text):
    cleaned = Cleaned(text)
    return [cleaned.text[a:b].strip() for a, b in pairwise([0, *cleaned.breaks, None])]


@given(st.integers(25, 120), st.sampled_from(["\n", "\r\n", " \n", "\n  "]))
def test_wrapping_is_undone(width, newline):
    assert blocks(newline.join(textwrap.wrap(STORY, width))) == [STORY]


@pytest.mark.parametrize(
    "lines",
    [
        ["Orvane hires", "Ada Lindqvist works for Norvik Labs."],
        ["Orvane Names a New Chief After a Long Search", "Ada works there."],
        ["Ada was born in Bergen", "Bo was born in Oslo", "Cy was born in Rome"],
        ["The board has two members:", "- Ada Lindqvist", "- Omar Lind"],
        ["# The founders of the firm", "1. Ada Lindqvist of Orvane", "2. Omar Lind."],
        ["New phones", "iPhone sales rose in May."],
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\n\n"])
def test_lines_of_their_own_stay_apart(lines, newline):
    assert blocks(newline.join(lines)) == lines


def test_joiners_stay_where_they_are_spelling():
    assert Cleaned("می\u200cکنیم 👩\u200d🔬 A\u200dda").text == "می\u200cکنیم 👩\u200d🔬 Ada"


@given(
    st.lists(
        st.sampled_from(
            [
                "Ada Lindqvist",
                "works for",
                "Norvik Labs",
                ".",
                "-",
                "e\u0301",
                "\u0301",
                "\xad",
                "\r\n",
                *GAPS,
            ]
        )
    )
)
def test_a_doc_holds_the_text_as_given(small, parts):
    text = "".join(parts)
    assert [doc.text for doc in run.annotate(small, [Document("a", text)], fail)] == [text]


@needs_sm
@given(st.randoms(use_true_random=False))
def test_spaces_and_invisible_characters_change_no_fact(english, rng):
    words = (word[:3] + rng.choice(["", "\xad"]) + word[3:] for word in STORY.split())
    text = "".join(rng.choice(GAPS) + word for word in words)
    expected = found(english, STORY)
    assert len(expected) > 2 and found(english, text) == expected


def test_an_accent_may_be_a_character_of_its_own(small):
    text, own = "Zoe\u0308 works for Blorp.", [Entity(0, 4, "PERSON"), Entity(15, 20, "ORG")]
    assert found(small, text, own) == [("Zoë", "works_for", "Blorp", "Zoë works for Blorp.")]


def test_attention_follows_the_words(small):
    def weights(text):
        for doc in run.annotate(small, [Document("a", text)], fail):
            attention = get_relations(doc)[0].attention
            pairs = zip(attention.span, attention.head.tolist(), strict=True)
            result = {Cleaned(token.text).text: weight for token, weight in pairs if weight}
        return result

    clean = weights("Ada Lindqvist works for Norvik Labs.")
    assert weights("\n Ada\xa0Lind\xadqvist  works for\r\nNorvik Labs.") == pytest.approx(clean)


@needs_sm
@pytest.mark.parametrize("whole", [False, True])
def test_a_cut_changes_no_fact(english, monkeypatch, whole):
    text = "\xa0".join([STORY] * 6)
    expected = found(english, text)
    for piece in STORY.index("Omar") + len(STORY) + 1, 333:  # the first ends after "Dr. "
        monkeypatch.setattr(run, "PIECE", piece)
        assert found(english, text, whole=whole) == expected


def test_a_long_text_keeps_its_own_entities(small, monkeypatch):
    monkeypatch.setattr(run, "PIECE", 100)
    monkeypatch.setattr(run, "MARGIN", 30)
    line = "Zed  works for Blorp.\r\n"
    own = Entity(0, 3, "PERSON"), Entity(15, 20, "ORG")
    entities = [
        Entity(a + n * len(line), b + n * len(line), t) for n in range(30) for a, b, t in own
    ]
    expected = [("Zed", "works_for", "Blorp", "Zed works for Blorp.")] * 30
    assert found(small, line * 30, entities) == expected


@pytest.mark.parametrize("text", ["a" * 500, " " * 500, "a " * 250, " a" + "\n" * 500])
def test_a_long_text_with_no_sentence_is_kept_whole(small, monkeypatch, text):
    monkeypatch.setattr(run, "PIECE", 100)
    monkeypatch.setattr(run, "MARGIN", 30)
    assert [d.text for d in run.annotate(small, [Document("a", text)], fail, whole=True)] == [text]
