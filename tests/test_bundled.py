import pytest
import spacy
import srsly
from helpers import NAME, ROOT, as_examples, assert_same, facts, marked, needs_sm
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_attncnn import WIKIDATA_IDS, bundled
from spacy_attncnn.training.corpus import read_docs

TEXT = "Marie Curie was born in Warsaw."
LABELS = set(WIKIDATA_IDS) - {"contains", "country", "notable_work"}


@pytest.fixture
def english():
    nlp = spacy.load("en_core_web_sm")
    nlp.add_pipe(NAME)
    return nlp


@needs_sm
def test_it_works_at_once(english):
    assert facts(english(TEXT)) == [("Marie Curie", "place_of_birth", "Warsaw")]
    assert set(english.get_pipe(NAME).labels) == LABELS
    assert sum(path.stat().st_size for path in bundled.FOLDER.iterdir()) < 25_000_000
    for text in "Marie Curie visited Warsaw.", "Microsoft sued IBM.", "Anna Lee phoned Tom Hill.":
        assert len(english(text).ents) == 2 and facts(english(text)) == []


@needs_sm
def test_a_saved_pipeline_holds_its_own_weights(english, tmp_path, monkeypatch):
    english.to_disk(tmp_path)
    monkeypatch.setattr(bundled, "files_for", lambda *_: None)
    assert_same([spacy.load(tmp_path)(TEXT)], [english(TEXT)])


@pytest.mark.parametrize("saved", [False, True])
def test_it_behaves_the_same_before_and_after_saving(saved, tmp_path):
    def component():
        nlp = spacy.blank("en")
        nlp.add_pipe(NAME)
        if saved:
            nlp.to_disk(tmp_path)
        return (spacy.load(tmp_path) if saved else nlp).get_pipe(NAME)

    pipe = component()
    tags = "PROPN AUX VERB ADP PROPN".split()
    born = marked(pipe, "[Ada|PERSON] was born in [Oslo|GPE]", pos=tags)
    examples = as_examples(
        [marked(pipe, "[a|PERSON] likes [b|ORG]", (0, "likes", 1), pos=["X"] * 3)]
    )
    before = pipe(born.copy())
    assert (pipe.add_label("admires"), pipe.add_label("spouse")) == (1, 0)
    assert set(pipe.labels) == {"admires", *LABELS}
    assert_same([pipe(born.copy())], [before])
    assert pipe.update(examples)[NAME] > 0
    pipe.initialize(lambda: examples)
    assert pipe.labels == ("admires", "likes")
    pipe.initialize(lambda: examples, start_from="bundled")
    assert set(pipe.labels) == {"admires", "likes", *LABELS}


@pytest.mark.parametrize(
    ("model", "gets_it"),
    [
        ({"@architectures": "attncnn.AttentionCNN.v1"}, True),
        ({"@architectures": "attncnn.AttentionCNN.v1", "filters": 8}, False),
        ({"margin": 3}, False),
    ],
)
def test_only_the_default_model_gets_the_bundled_weights(model, gets_it):
    assert bool(spacy.blank("en").add_pipe(NAME, config={"model": model}).labels) == gets_it


@pytest.mark.parametrize("folder", sorted((ROOT / "tests/fixtures").glob("format-*")), ids=str)
def test_what_each_format_version_stored_still_opens(folder):
    (stored,) = read_docs(folder / "relations.spacy", Vocab())
    assert facts(stored) == [("Ada", "works_for", "Orvane")]
    nlp, from_json = (
        spacy.load(folder / "pipeline"),
        Doc(Vocab()).from_json(stored.to_json(["attncnn"])),
    )
    assert_same(
        [nlp(stored.text), from_json, nlp(Doc(nlp.vocab).from_bytes(stored.to_bytes()))],
        [stored] * 3,
    )


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("tests/fixtures/*/designs/*")), ids=lambda p: p.stem
)
def test_each_kind_of_format_1_network_predicts_what_it_did(path):
    saved = srsly.read_msgpack(path)
    stored, data = Doc(Vocab()).from_bytes(saved["doc"]), saved["component"]
    assert len(facts(stored)) == 3
    for _ in "as format 1 had it", "saved again":
        nlp = spacy.blank("en")
        component = nlp.add_pipe(NAME, config=saved["config"]).from_bytes(data)
        assert_same([nlp(Doc(nlp.vocab).from_bytes(saved["doc"]))], [stored])
        data = component.to_bytes()
