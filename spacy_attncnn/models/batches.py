"""Cut candidate pairs into chunks that fit the cache, as the network's inputs."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..nn.attention_cnn import AttentionCNN
from ..nn.inputs import Layout, Words
from .lexicon import read_words, to_device
from .tokens import Tokens

CPU_CHUNK, GPU_CHUNK = 16_384, 131_072
"""Tokens and pairs per chunk."""


class Candidates(NamedTuple):
    """The entities of a batch, and the pairs of them to score. Token numbers count in the batch."""

    spans: np.ndarray
    """(entities, 2) start and end token, sorted"""
    labels: np.ndarray
    """(entities,) the StringStore id of each entity's type, viewed as int64"""
    bounds: np.ndarray
    """(entities, 2) the tokens that may be read around each entity, such as its sentence"""
    pairs: np.ndarray
    """(pairs, 2) entity numbers, the lower one first, sorted"""


class Chunk(NamedTuple):
    pairs: slice
    """which of the candidate pairs it holds"""
    source: np.ndarray
    """(tokens,) each token's row in the batch"""
    extents: np.ndarray
    """(pairs, 2) start and end token of each pair's context"""
    cell_shifts: np.ndarray
    """as in `layout`, in host memory"""
    words: Words
    layout: Layout


def make_chunks(
    network: AttentionCNN,
    tokens: Tokens,
    candidates: Candidates,
    types: np.ndarray,
    *,
    split: bool,
) -> Iterator[Chunk]:
    """A context is never divided, so a pair's score does not depend on its chunk."""
    from .kernels import group_pairs, lay_out, mark_entities  # numba is slow to import

    spans, _, bounds, pairs = candidates
    if not len(pairs):
        return
    device = network.words.table.device
    size = CPU_CHUNK if device.type == "cpu" else GPU_CHUNK
    windows, contexts = group_pairs(pairs, spans, bounds, network.design.margin)
    marks = mark_entities(len(tokens.table), spans[: None if network.marks.numel() else 0], types)
    parts = [contexts]
    if split and len(contexts) > 1:
        work = np.cumsum(contexts[:, 3] - contexts[:, 2]) + contexts[:, 1]
        parts = np.split(contexts, np.flatnonzero(np.diff(work // size)) + 1)
    for part in parts:
        source, extents, *layout = lay_out(part, pairs, windows, spans, types)
        yield Chunk(
            slice(part[0, 0], part[-1, 1]),
            source,
            extents,
            layout[-2],
            read_words(network.words, tokens, source, marks),
            Layout(*to_device(layout, device)),
        )
