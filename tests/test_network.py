import numpy as np
import pytest
import spacy
import torch
from helpers import NAME, as_examples, blank, marked
from hypothesis import given, settings
from hypothesis import strategies as st
from literal import score_pair
from spacy.strings import get_string_id
from spacy.tokens import Doc, Span

from spacy_attncnn.models.batches import make_chunks
from spacy_attncnn.models.lexicon import TYPICAL_VALUE, make_lexicon, read_words
from spacy_attncnn.models.pretraining import hypernym_rows
from spacy_attncnn.models.tokens import Tokens
from spacy_attncnn.models.vectors import read_vectors
from spacy_attncnn.nn import compiled, pooling
from spacy_attncnn.nn.convolution import drop
from spacy_attncnn.nn.inputs import to_device
from spacy_attncnn.nn.linear import linear, linear_joined
from spacy_attncnn.pipeline.candidates import sentence_pairs
from spacy_attncnn.training.config import MODELS

CPU = torch.device("cpu")
WORDS = ["the", "burst", "Burst", "was", "caused", "by", "pressure", "unseen"]


def write_vectors(path, words=WORDS[:-1], width=64, header=True):
    rows = np.random.default_rng(0).normal(size=(len(words), width))
    lines = [" ".join([word, *map(str, row)]) for word, row in zip(words, rows, strict=True)]
    path.write_text("\n".join([f"{len(words)} {width}"] * header + lines) + "\n")
    return rows


def initialized(model, **options):
    nlp = blank(model=model)
    gold = marked(nlp, "[burst|X] by [pressure|X]", (1, "causes", 0), pos=["NOUN", "ADP", "NOUN"])
    nlp.get_pipe(NAME).initialize(lambda: as_examples([gold]), **options)
    return nlp.get_pipe(NAME).model.shims[0].network


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    path = tmp_path_factory.mktemp("vectors") / "vectors.txt"
    write_vectors(path)
    return initialized(MODELS["paper"], vectors=str(path), cbow=True)


@st.composite
def sentences(draw):
    length = draw(st.integers(2, 60))
    words = draw(st.lists(st.sampled_from(WORDS), min_size=length, max_size=length))
    tags = draw(st.lists(st.sampled_from(["NOUN", "VERB", "X"]), min_size=length, max_size=length))
    doc = Doc(spacy.vocab.Vocab(), words, pos=tags)
    starts = draw(st.lists(st.integers(0, length - 1), min_size=2, max_size=4, unique=True))
    doc.spans["sc"] = [Span(doc, s, min(s + draw(st.integers(1, 4)), length), "X") for s in starts]
    return doc


def lay_out(network, docs):
    tokens = Tokens(docs)
    candidates = sentence_pairs(spans_key="sc")(tokens)
    types = np.ones(len(candidates.spans), np.int64)
    (chunk,) = make_chunks(network, tokens, candidates, types, split=False)
    return tokens, candidates, chunk


def tensors(chunk):
    return to_device(chunk.words, CPU), to_device(chunk.layout, CPU)


@given(docs=st.lists(sentences(), min_size=1, max_size=4))
def test_scores_attention_and_gradients_are_the_papers(paper, docs):
    tokens, candidates, chunk = lay_out(paper, docs)
    logits, weights = paper(*tensors(chunk))
    expected = []
    for number, pair in enumerate(candidates.spans[candidates.pairs]):
        doc = tokens.doc_of(pair[0, 0])
        own = np.arange(*tokens.bounds[doc : doc + 2])
        words = read_words(paper.words, tokens, own, np.zeros(len(tokens.table), np.int64))
        words = to_device(words, CPU)
        vectors, tags = paper.words(words)[words.of_token], words.tags[words.of_token]
        scores, attention = score_pair(paper, vectors, tags, *(pair - own[0]).tolist())
        expected.append(scores)
        for role in range(2):
            cells = slice(*chunk.extents[number] + chunk.layout.cell_shifts[number, role])
            torch.testing.assert_close(weights[cells], attention[role])
    expected = torch.stack(expected)
    torch.testing.assert_close(logits, expected, atol=1e-5, rtol=1e-4)
    with torch.inference_mode():
        torch.testing.assert_close(paper(*tensors(chunk))[0], expected, atol=1e-5, rtol=1e-4)
    parameters = [p for p in paper.parameters() if p.numel()]
    for ours, literal in zip(
        *(torch.autograd.grad(x.square().sum(), parameters) for x in (logits, expected)),
        strict=True,
    ):
        torch.testing.assert_close(ours, literal, atol=1e-4, rtol=1e-3)


@given(docs=st.lists(sentences(), min_size=1, max_size=3))
def test_the_gpu_pooling_equals_the_cpu_kernel(paper, docs):
    _, _, chunk = lay_out(paper, docs)
    shared, tables = torch.randn(len(chunk.source), 7), torch.randn(2, 264, 7)
    padded = pooling._search_padded(shared, tables, tensors(chunk)[1], 2)
    kernel = pooling._search_compiled(shared, tables, tensors(chunk)[1], 2)
    torch.testing.assert_close(padded[0], kernel[0])
    assert padded[1].tolist() == kernel[1].tolist()


DESIGNS = [
    {},
    MODELS["paper"],
    {"encoder_depth": 0, "encoder_width": 33, "filters": 7, "hidden_width": 5, "type_width": 1},
    {"encoder_depth": 3, "encoder_width": 18, "pos_width": 0, "pair_features": False},
    {"encoder_width": 0, "position_width": 0, "spelling_width": 3, "attention_width": 1},
]


@pytest.fixture(scope="module", params=DESIGNS)
def scrambled(request, tmp_path_factory):
    """A network in which no weight is left at zero."""
    path = tmp_path_factory.mktemp("vectors") / "vectors.txt"
    write_vectors(path)
    network = initialized(request.param, vectors=str(path))
    for parameter in network.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    return network


@settings(max_examples=25)
@given(docs=st.lists(sentences(), min_size=1, max_size=3), copies=st.sampled_from([1, 70]))
def test_the_compiled_network_equals_the_plain_one(scrambled, docs, copies):
    _, _, chunk = lay_out(scrambled, docs * copies)
    logits, weights = compiled.predict(
        compiled.gather_weights(scrambled), chunk.words, chunk.layout
    )
    plain = scrambled(*tensors(chunk))
    torch.testing.assert_close(torch.tensor(logits), plain[0], atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(torch.tensor(weights), plain[1], atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("rows", [5, 128, 300])
def test_the_fast_product_equals_the_plain_one(rows):
    arguments = [torch.randn(*shape, requires_grad=True) for shape in ((rows, 70), (50, 70), (50,))]
    fast, plain = linear(*arguments), torch.nn.functional.linear(*arguments)
    results = ([x, *torch.autograd.grad(x.sin().sum(), arguments)] for x in (fast, plain))
    for ours, theirs in zip(*results, strict=True):
        torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("kind", ["word2vec", "glove", "binary"])
def test_vector_files(tmp_path, kind):
    from gensim.models import KeyedVectors

    path = tmp_path / "vectors.txt"
    rows = write_vectors(path, header=kind != "glove")
    if kind == "binary":
        table, path = KeyedVectors.load_word2vec_format(path), tmp_path / "vectors.bin.gz"
        table.save_word2vec_format(str(path), binary=True)
    network = initialized({}, vectors=str(path))
    doc = spacy.blank("en")("Burst PRESSURE")
    words = read_words(network.words, Tokens([doc]), np.arange(2), np.zeros(2, np.int64))
    for found, given_row in zip(
        network.words.static(torch.tensor(words.rows)), rows[[2, 6]], strict=True
    ):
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
        initialized({}, vectors="en_core_web_none")


@pytest.fixture
def wordnet():
    try:
        pytest.importorskip("nltk.corpus").wordnet.ensure_loaded()
    except LookupError:
        pytest.skip("needs WordNet")


def test_hypernyms_are_saved_as_rows(tmp_path, wordnet):
    write_vectors(tmp_path / "v.txt", ["dog", "canine"])
    network = initialized({"lexical_features": True}, vectors=str(tmp_path / "v.txt"))
    assert len(network.hypernyms) - 1 in network.state_dict()["hypernyms"][-2]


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


@pytest.mark.parametrize("rate", [0.1, 0.45])
def test_dropout_hides_its_share_of_each_column_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    dropped = drop(torch.ones(20_000, 4), rate)
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([rate] * 4, abs=0.015)
    assert float(dropped.mean()) == pytest.approx(1, abs=0.015)


@pytest.mark.parametrize("onednn", [False, torch.backends.mkldnn.is_available()])
def test_a_product_in_parts_has_the_values_and_gradients_of_the_whole(monkeypatch, onednn):
    monkeypatch.setattr("spacy_attncnn.nn.linear._AVAILABLE", onednn)
    torch.manual_seed(0)
    frozen, d_outputs = torch.randn(200, 64), torch.randn(200, 48)
    trained, weight = torch.randn(200, 5).requires_grad_(), torch.randn(48, 69).requires_grad_()
    results = [
        (outputs, *torch.autograd.grad(outputs, (trained, weight), d_outputs))
        for outputs in (
            linear_joined([frozen, trained], weight),
            torch.cat([frozen, trained], 1) @ weight.T,
        )
    ]
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


def test_hypernyms_are_found_beside_the_bundled_vectors(tmp_path, wordnet):
    (tmp_path / "a.txt").write_text("dog 1\ncanine 2\n")
    lexicon = make_lexicon([str(tmp_path / "a.txt"), "bundled"], 10)
    assert hypernym_rows(lexicon)[lexicon.words["dog"], 0] == lexicon.words["canine"]
