"""Word vectors, from their files into a network."""

import numpy as np
import pytest
import spacy
import torch
from helpers import NAME, as_examples, blank, initialized, marked, write_vectors
from spacy.strings import get_string_id

from spacy_attncnn.models import entity_features
from spacy_attncnn.models.entity_features import hypernym_rows
from spacy_attncnn.models.lexicon import TYPICAL_VALUE, make_lexicon, word_ids
from spacy_attncnn.models.tokens import Tokens
from spacy_attncnn.models.vectors import read_vectors

WORDS = ["the", "burst", "Burst", "was", "caused", "by", "pressure"]


def vectors_of(network, text):
    words = network.embedding["words"]
    return words.static(torch.tensor(word_ids(words, Tokens([spacy.blank("en")(text)]))[:, 0]))


@pytest.mark.parametrize("kind", ["word2vec", "glove", "binary"])
def test_vector_files(tmp_path, kind):
    from gensim.models import KeyedVectors

    path = tmp_path / "vectors.txt"
    rows = write_vectors(path, WORDS, header=kind != "glove")
    if kind == "binary":
        table, path = KeyedVectors.load_word2vec_format(path), tmp_path / "vectors.bin.gz"
        table.save_word2vec_format(str(path), binary=True)
    network = initialized(vectors=str(path))
    for found, given_row in zip(vectors_of(network, "Burst PRESSURE"), rows[[2, 6]], strict=True):
        assert np.corrcoef(found, given_row)[0, 1] > 0.999


def test_a_fasttext_model_and_a_word_cut_inside_a_character(tmp_path):
    from gensim.models.fasttext import FastText, save_facebook_model

    model = FastText([WORDS], vector_size=4, min_count=1, bucket=20, workers=1)
    save_facebook_model(model, str(tmp_path / "fasttext.bin"))
    words, rows, data = read_vectors(str(tmp_path / "fasttext.bin"))
    assert data[rows[words.index("burst")]] == pytest.approx(model.wv["burst"], abs=1e-6)
    one, two = (np.float32([n, n]).tobytes() for n in (1, 2))
    (tmp_path / "cut.BIN").write_bytes(b"2 2\ncaf\xc3 " + one + b"\ncaf " + two + b"\n")
    (tmp_path / "cut.txt").write_bytes(b"\xef\xbb\xbf2 2\r\ncaf\xc3 1 1\r\ncaf 2 2\r\n")
    for name in "cut.BIN", "cut.txt":
        words, rows, data = read_vectors(str(tmp_path / name))
        assert data[rows[words.index("caf")]].tolist() == [2, 2]
    (tmp_path / "short.bin").write_bytes((tmp_path / "fasttext.bin").read_bytes()[:200])
    with pytest.raises(ValueError, match="not a whole"):
        read_vectors(str(tmp_path / "short.bin"))


def test_missing_vectors_say_what_to_do():
    with pytest.raises(ValueError, match="spacy download"):
        initialized(vectors="en_core_web_none")


@pytest.fixture
def wordnet():
    try:
        pytest.importorskip("nltk.corpus").wordnet.ensure_loaded()
    except LookupError:
        pytest.skip("needs WordNet")


def test_lexical_features_read_the_neighbours_and_the_hypernyms(tmp_path, monkeypatch):
    write_vectors(tmp_path / "v.txt", ["burst", "by", "pressure", "force"], width=4)

    def hypernym_rows(lexicon):  # in the place of WordNet, which the next test has
        rows = np.zeros((len(lexicon.data), 4), np.int32)
        rows[lexicon.words["pressure"]] = lexicon.words["force"]
        return rows

    monkeypatch.setattr(entity_features, "hypernym_rows", hypernym_rows)
    model = {"lexical_features": True, "encoder_width": 0, "spelling_width": 0}
    nlp = blank(model=model)
    doc = marked(nlp, "[burst|X] by [pressure|X]", (1, "causes", 0))
    component = nlp.get_pipe(NAME)
    component.initialize(lambda: as_examples([doc]), vectors=str(tmp_path / "v.txt"))
    network, seen = component.model.shims[0].network, []
    network.features["lexical"].register_forward_hook(lambda *call: seen.append(call[2]))
    component(doc)
    by, force = vectors_of(network, "by force")
    expected = [torch.cat([0 * by, by, 0 * by]), torch.cat([by, 0 * by, force])]
    torch.testing.assert_close(seen[0], torch.stack(expected))


def test_tables_are_joined_side_by_side(tmp_path):
    (tmp_path / "a.txt").write_text("rose 1 -1\nRose -1 1\nonly 1 1\n")
    (tmp_path / "b.txt").write_text("else 5\nrose -5\n")
    words, data = make_lexicon([str(tmp_path / "a.txt"), str(tmp_path / "b.txt")], 10)
    signs = {word: np.rint(data[row] / TYPICAL_VALUE).tolist() for word, row in words.items()}
    assert signs == {
        "rose": [1, -1, -1],
        "Rose": [-1, 1, -1],
        "only": [1, 1, 0],
        "else": [0, 0, 1],
    }


def test_the_bundled_vectors_can_be_trained_on(tmp_path):
    (tmp_path / "a.txt").write_text("king 1\n")
    words, data = make_lexicon([str(tmp_path / "a.txt"), "bundled"], 10)
    king = data[words["king"], 1:]
    queen, spoon = (data[words[get_string_id(word)], 1:] for word in ("queen", "spoon"))
    assert king @ queen > 2 * abs(king @ spoon)


def test_hypernyms_are_found_beside_the_bundled_vectors(tmp_path, wordnet):
    (tmp_path / "a.txt").write_text("dog 1\ncanine 2\n")
    lexicon = make_lexicon([str(tmp_path / "a.txt"), "bundled"], 10)
    assert hypernym_rows(lexicon)[lexicon.words["dog"], 0] == lexicon.words["canine"]
