"""`AttentionCNN.forward` for prediction on a CPU: its steps as fused loops over NumPy arrays.

On one sentence, PyTorch's cost per operation is most of the time. On many, its passes over memory
are. Scores agree with the plain network's within 1e-4.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from . import kernels
from .attention_cnn import AttentionCNN
from .convolution import Convolution
from .inputs import Layout, Words
from .linear import ROW_STEP, linear
from .positions import PLACES


class Weights(NamedTuple):
    """A linear layer is an (inputs + 1, outputs) matrix, whose last row is the bias."""

    table: np.ndarray
    scales: np.ndarray
    spelling: np.ndarray
    tags: np.ndarray
    marks: np.ndarray
    types: np.ndarray
    project: np.ndarray
    encoder: np.ndarray
    read: np.ndarray
    """the convolution's shares, then attention's keys"""
    positions: np.ndarray
    query: np.ndarray
    score: np.ndarray
    nearness: np.ndarray
    roles: np.ndarray
    hidden: np.ndarray
    output: np.ndarray
    pair_features: bool
    entity_product: bool


def supports(network: AttentionCNN) -> bool:
    """The ablation's rows without attention or with lexical features take the plain path."""
    design = network.design
    return network.tags.is_cpu and design.attention_width > 0 and not design.lexical_features


@torch.no_grad()
def gather_weights(network: AttentionCNN) -> Weights:
    design, attention = network.design, network.attention
    project, layers = torch.empty(0, 0), []
    if design.encoder_width:
        project, layers = _affine(network.project), [_affine(c) for c in network.encoder.layers]
    convolution, keys = _affine(network.convolution), attention.word.weight.T
    tensors = (
        *(network.words.table, network.words.scales, network.words.spelling),
        *(network.tags, network.marks, network.types),
        project,
        torch.stack(layers) if layers else torch.empty(0, 0, 0),
        torch.cat([convolution, F.pad(keys, (0, 0, 0, len(convolution) - len(keys)))], 1),
        network.positions(),
        _affine(attention.entity),
        attention.score,
        torch.zeros(PLACES) if attention.nearness is None else attention.nearness,
        F.pad(network.roles.mT, (0, 0, 0, 1)),
        _affine(network.hidden),
        _affine(network.output),
    )
    arrays: list[Any] = [tensor.detach().contiguous().numpy() for tensor in tensors]
    return Weights._make([*arrays, design.pair_features, design.entity_product])


def _affine(layer: Any) -> Tensor:
    weight, bias = layer.weight, layer.bias
    if isinstance(layer, Convolution):  # the middle slot, which is never padding, takes the bias
        weight, bias = weight.flatten(0, 1), F.pad(bias, (len(bias), len(bias)))
    return torch.cat([weight.T, bias[None]])


def predict(w: Weights, words: Words, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """Logits and attention."""
    states = kernels.embed(words, w.table, w.scales, w.spelling, w.tags, w.marks)
    rows = words.of_token
    if len(w.project):
        states = _product(states, w.project)
    for layer in w.encoder:
        states = kernels.convolve(_product(states, layer), rows, layout, states.shape[1], states)
        rows = np.arange(len(rows))
    shares = _product(states, w.read)
    shared = shares
    if not len(w.encoder):
        shared = kernels.convolve(shares, rows, layout, w.positions.shape[2], None)
    pools = 2 if w.pair_features else 1
    pooled = kernels.search(
        shared, w.positions, layout.cell_place, layout.cell_shifts, layout.ranges, pools, None
    )
    kernels.apply_tanh(pooled)

    entities = kernels.mean_members(states, rows, layout, len(w.query) - 1)
    weights = kernels.attend(shares, _product(entities, w.query), w.score, w.nearness, rows, layout)
    mentions = kernels.describe(w.types, states, weights, entities, w.pair_features, rows, layout)
    hidden = _product(pooled, w.hidden)
    first = _share(mentions, layout.first, w.roles[0])
    second = _share(mentions, layout.second, w.roles[1])
    kernels.combine(hidden, first, second, w.entity_product, w.pair_features)
    return _product(hidden, w.output), weights


def _share(mentions: np.ndarray, chosen: np.ndarray, affine: np.ndarray) -> np.ndarray:
    if len(chosen) < len(mentions):
        return _product(kernels.take(mentions, chosen), affine)
    return kernels.take(_product(mentions, affine), chosen)


def _product(inputs: np.ndarray, affine: np.ndarray) -> np.ndarray:
    if len(inputs) < ROW_STEP:
        return kernels.small_product(inputs, affine)
    matrix = torch.from_numpy(affine)
    with torch.inference_mode():
        return linear(torch.from_numpy(inputs), matrix[:-1].T, matrix[-1]).numpy()
