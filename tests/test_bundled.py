import shutil

import pytest
import spacy
from helpers import NAME, ROOT, as_examples, assert_same, facts, fit, marked, needs_sm
from spacy.vocab import Vocab

from spacy_attncnn import WIKIDATA_IDS
from spacy_attncnn.pipeline import storage
from spacy_attncnn.training.corpus import read_docs

TEXT = "Marie Curie was born in Warsaw."


@pytest.fixture
def english():
    nlp = spacy.load("en_core_web_sm")
    nlp.add_pipe(NAME)
    return nlp


@needs_sm
def test_it_works_at_once(english):
    assert facts(english(TEXT)) == [("Marie Curie", "place_of_birth", "Warsaw")]
    assert set(english.get_pipe(NAME).labels) == set(WIKIDATA_IDS)
    assert sum(path.stat().st_size for path in storage.BUNDLED.iterdir()) < 20_000_000
    for text in "Marie Curie visited Warsaw.", "Microsoft sued IBM.", "Anna Lee phoned Tom Hill.":
        assert len(english(text).ents) == 2 and facts(english(text)) == []


@needs_sm
def test_a_saved_pipeline_holds_its_own_weights(english, tmp_path, monkeypatch):
    english.to_disk(tmp_path)
    expected = english(TEXT)
    (tmp_path / "no weights").mkdir()
    shutil.copy(storage.BUNDLED / "cfg", tmp_path / "no weights")
    monkeypatch.setattr(storage, "BUNDLED", tmp_path / "no weights")
    assert_same([spacy.load(tmp_path)(TEXT)], [expected])


def test_training_starts_from_it_only_when_asked():
    nlp = spacy.blank("en")
    component = nlp.add_pipe(NAME)
    gold = marked(nlp, "[a|PERSON] likes [b|ORG]", (0, "likes", 1), pos=["X"] * 3)
    examples = as_examples([gold])
    assert "spouse" in component.labels
    with pytest.raises(ValueError, match="not trained"):
        nlp.update(examples)
    assert fit(nlp, examples, 1).get_pipe(NAME).labels == ("likes",)
    component.initialize(lambda: examples, start_from="bundled")
    assert set(component.labels) == {"likes", *WIKIDATA_IDS}


@pytest.mark.parametrize("folder", sorted((ROOT / "tests/fixtures").glob("format-*")), ids=str)
def test_what_each_format_version_stored_still_opens(folder):
    (stored,) = read_docs(folder / "relations.spacy", Vocab())
    assert facts(stored) == [("Ada", "works_for", "Orvane")]
    assert_same([spacy.load(folder / "pipeline")(stored.text)], [stored])
