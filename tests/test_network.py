"""The network's arithmetic: against the paper's equations, and on NumPy against PyTorch."""

import numpy as np
import pytest
import spacy
import torch
from helpers import initialized, write_vectors
from hypothesis import given, settings
from hypothesis import strategies as st
from literal import read_tokens, score_pair
from spacy.tokens import Doc, Span
from torch.nn import functional as F

from spacy_attncnn.models import presets
from spacy_attncnn.models.batches import Batch
from spacy_attncnn.models.chunks import make_chunks, to_tensors
from spacy_attncnn.models.tokens import Tokens
from spacy_attncnn.nn import objective, ops, pooling
from spacy_attncnn.nn.frozen import freeze
from spacy_attncnn.pipeline.candidates import sentence_pairs

CPU = torch.device("cpu")
WORDS = ["the", "burst", "Burst", "was", "caused", "by", "pressure", "unseen"]
V1 = {"@architectures": "attncnn.AttentionCNN.v1"}


def as_config(design):
    return {"@architectures": "attncnn.AttentionCNN.v2", **design.to_json()}


@pytest.fixture(scope="module")
def vectors(tmp_path_factory):
    path = tmp_path_factory.mktemp("vectors") / "vectors.txt"
    write_vectors(path, WORDS[:-1])
    return str(path)


@pytest.fixture(scope="module")
def paper(vectors):
    return initialized(as_config(presets.PAPER), vectors=vectors, cbow=True)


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
    candidates = sentence_pairs(spans_key="sc")(docs)
    batch = Batch(Tokens(docs), candidates, np.ones(len(candidates.spans), np.int64), 2)
    (chunk,) = make_chunks(network, batch, split=False)
    return batch, chunk


@given(docs=st.lists(sentences(), min_size=1, max_size=4))
def test_scores_attention_and_gradients_are_the_papers(paper, docs):
    batch, chunk = lay_out(paper, docs)
    logits, weights = paper(to_tensors(chunk.inputs, CPU))
    expected = []
    for (one, other), (count, _, *starts) in zip(batch.span_pairs(), chunk.runs, strict=True):
        extents = (one.start, one.end), (other.start, other.end)
        scores, attention = score_pair(paper, *read_tokens(paper, one.doc), *extents)
        expected.append(scores)
        for start, literal in zip(starts, attention, strict=True):
            torch.testing.assert_close(weights[start : start + count], literal)
    expected = torch.stack(expected)
    torch.testing.assert_close(logits, expected, atol=1e-5, rtol=1e-4)
    parameters = [p for p in paper.parameters() if p.numel()]
    for ours, literal in zip(
        *(torch.autograd.grad(x.square().sum(), parameters) for x in (logits, expected)),
        strict=True,
    ):
        torch.testing.assert_close(ours, literal, atol=1e-4, rtol=1e-3)


@given(docs=st.lists(sentences(), min_size=1, max_size=3))
def test_the_gpu_pooling_equals_the_cpu_kernel(paper, docs):
    layout = to_tensors(lay_out(paper, docs)[1].inputs, CPU).layout
    by_token, tables = torch.randn(len(layout.inside), 7), torch.randn(2, 264, 7)
    padded = pooling._search_padded(by_token, tables, layout, 2)
    kernel = pooling._search_compiled(by_token, tables, layout, 2)
    torch.testing.assert_close(padded[0], kernel[0])
    assert padded[1].tolist() == kernel[1].tolist()


DESIGNS = [
    as_config(presets.DEFAULT),
    as_config(presets.PAPER),
    as_config(presets.DEFAULT) | {"scorer": {"@layers": "attncnn.Scorer.v1", "rival_width": 5}},
    as_config(presets.DEFAULT)
    | {"embedding": {"words": {"@layers": "attncnn.Words.v1", "trained_width": 3}}},
    V1,
    V1 | {"encoder_depth": 0, "encoder_width": 33, "filters": 7, "hidden_width": 5},
    V1 | {"encoder_depth": 3, "encoder_width": 18, "pos_width": 0, "pair_features": False},
    V1 | {"encoder_width": 0, "position_width": 0, "spelling_width": 3, "attention_width": 1},
    V1 | {"encoder_width": 0, "type_width": 0, "attention_width": 0, "pair_features": False},
]


@pytest.fixture(scope="module", params=DESIGNS)
def scrambled(request, vectors):
    """A network in which no weight is left at zero."""
    network = initialized(request.param, vectors=vectors)
    for parameter in network.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    return network


@settings(max_examples=20)
@given(docs=st.lists(sentences(), min_size=1, max_size=3), copies=st.sampled_from([1, 70]))
def test_the_network_gives_the_same_on_numpy_arrays(scrambled, docs, copies):
    inputs = lay_out(scrambled, docs * copies)[1].inputs
    frozen, plain = freeze(scrambled)(inputs), scrambled(to_tensors(inputs, CPU))
    for ours, theirs in zip(frozen, plain, strict=True):
        if theirs is not None:
            assert type(ours) is np.ndarray
            torch.testing.assert_close(torch.tensor(ours), theirs, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("has_avx512", [False, True])
@pytest.mark.parametrize("rows", [1, 5, 128, 300])
def test_linear_is_a_matrix_product(rows, has_avx512, monkeypatch):
    """From 128 rows on it runs as a convolution, but in training only with AVX-512."""
    monkeypatch.setattr(ops, "HAS_AVX512", has_avx512)
    calls, convolve = [], F.conv2d
    monkeypatch.setattr(F, "conv2d", lambda *arguments: calls.append(1) or convolve(*arguments))
    x, w, b = (torch.randn(*shape, requires_grad=True) for shape in ((rows, 70), (51, 70), (51,)))
    ours, plain = ops.linear(x, w, b), x @ w.T + b
    assert len(calls) == (rows >= 128 and has_avx512)
    results = ([y, *torch.autograd.grad(y.sin().sum(), (x, w, b))] for y in (ours, plain))
    torch.testing.assert_close(*results, atol=1e-3, rtol=1e-3)
    calls.clear()
    on_numpy = ops.linear(*(t.detach().numpy() for t in (x, w, b)))
    assert len(calls) == (rows >= 128)
    torch.testing.assert_close(torch.tensor(on_numpy), plain, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("rows", [5, 200])
def test_a_product_in_blocks_has_the_values_and_gradients_of_the_whole(rows):
    frozen, d_outputs = torch.randn(rows, 64), torch.randn(rows, 48)
    trained, weight = torch.randn(rows, 5).requires_grad_(), torch.randn(48, 69).requires_grad_()
    both = (
        ops.linear_of_blocks([frozen, trained], weight),
        torch.cat([frozen, trained], 1) @ weight.T,
    )
    results = [(y, *torch.autograd.grad(y, (trained, weight), d_outputs)) for y in both]
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


@given(sizes=st.lists(st.integers(1, 7), min_size=1, max_size=5), scale=st.sampled_from([1, 200]))
def test_each_operation_gives_the_same_on_both_kinds_of_array(sizes, scale):
    rng = np.random.default_rng(sum(sizes))
    matrix, scores = (scale * rng.normal(size=s).astype("f") for s in ((9, 6), sum(sizes)))
    rows, starts = rng.integers(9, size=sum(sizes)), np.cumsum([0, *sizes[:-1]])
    grid = rng.integers(9, size=(3, sizes[0]))
    for function, *arguments in [
        (ops.take, matrix, rows),
        (ops.dot, matrix, matrix[0] / scale),
        (ops.sum_rows, matrix, rows, starts, scores / scale),
        (ops.sum_rows, matrix, grid),
        (ops.sum_rows, matrix, grid, None, rng.normal(size=grid.shape).astype("f")),
        (ops.mean_rows, matrix, rows, starts),
        (ops.softmax_groups, scores, np.repeat(np.arange(len(sizes)), sizes), starts),
        (ops.add_left, matrix.copy(), matrix[:, 2:].copy()),
        (ops.gelu, matrix),
        (ops.glu, matrix),
        (ops.tanh, matrix.copy()),
    ]:
        expected = function(*(None if a is None else torch.tensor(a) for a in arguments))
        found = torch.tensor(function(*arguments))
        torch.testing.assert_close(found, expected, atol=2e-5 * scale, rtol=1e-4)


@pytest.mark.parametrize("rate", [0.1, 0.45])
def test_dropout_hides_its_share_of_each_column_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    dropped = ops.drop(torch.ones(20_000, 4), rate)
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([rate] * 4, abs=0.015)
    assert float(dropped.mean()) == pytest.approx(1, abs=0.015)


def test_r_drop_adds_the_divergence_between_two_passes():
    torch.manual_seed(0)
    logits, gold = torch.randn(2, 4, 3), torch.tensor([0, 1, 2, 1])
    targets, trained = F.one_hot(gold).float(), torch.ones(4, 3, dtype=torch.bool)
    plain, with_r_drop = (
        objective.loss(logits, targets, trained, multi_label=False, consistency=c, temperature=1)
        for c in (0, 2)
    )
    one, other = (torch.distributions.Categorical(logits=x) for x in logits)
    divergences = (torch.distributions.kl_divergence(*p) for p in ((one, other), (other, one)))
    torch.testing.assert_close(plain, F.cross_entropy(logits.flatten(0, 1), gold.repeat(2)))
    torch.testing.assert_close(with_r_drop - plain, sum(divergences).mean())
