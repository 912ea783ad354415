"""Cut candidate pairs into chunks that fit the cache, as the network's inputs."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..lazy import LazyModule
from ..nn.attention_cnn import AttentionCNN
from ..nn.inputs import Layout, Words
from .lexicon import read_words
from .tokens import IS_SPACE, Tokens

kernels = LazyModule(".kernels", __package__)

CPU_CHUNK, GPU_CHUNK = 65_536, 131_072
"""Tokens and pairs per chunk. A larger one has fewer distinct words for each token."""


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
    pairs: np.ndarray
    """its run of the candidate pairs"""
    source: np.ndarray
    """(tokens,) each token's row in the batch"""
    extents: np.ndarray
    """(pairs, 2) start and end token of each pair's context"""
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
    spans, _, bounds, pairs = candidates
    if not len(pairs):
        return
    design, embedding = network.design, network.words
    marked = spans if design.encoder_depth and design.type_width else spans[:0]
    marks = kernels.mark_entities(len(tokens.table), marked, types)
    read, spans, bounds = _without_spaces(tokens, spans, bounds)
    windows, contexts = kernels.group_pairs(pairs, spans, bounds, design.margin)
    parts = [contexts]
    if split and len(contexts) > 1:
        # An encoder keeps more for each token, which should stay in the cache.
        size = CPU_CHUNK // (1 + design.encoder_depth) if embedding.table.is_cpu else GPU_CHUNK
        work = np.cumsum(contexts[:, 3] - contexts[:, 2]) + contexts[:, 1]
        parts = np.split(contexts, np.flatnonzero(np.diff(work // size)) + 1)
    for part in parts:
        source, extents, *layout = kernels.lay_out(part, pairs, windows, spans, types)
        source = source if read is None else read[source]
        words = read_words(embedding, tokens, source, marks)
        yield Chunk(pairs[part[0, 0] : part[-1, 1]], source, extents, words, Layout(*layout))


def _without_spaces(
    tokens: Tokens, spans: np.ndarray, bounds: np.ndarray
) -> tuple[np.ndarray | None, np.ndarray, np.ndarray]:
    """Leave out line breaks and other tokens of white space, so that layout changes no score.

    Gives the rows of the tokens that are left, or None for all, and the arrays renumbered to match.
    """
    spaces = tokens.table[:, IS_SPACE]
    if not spaces.any():
        return None, spans, bounds
    kept = spaces == 0
    before = np.append(0, kept.cumsum())
    kept[spans[before[spans[:, 0]] == before[spans[:, 1]], 0]] = True  # an entity needs a token
    before = np.append(0, kept.cumsum())
    return np.flatnonzero(kept), before[spans], before[bounds]
