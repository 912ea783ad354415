"""Pretrain the position and POS embeddings with word2vec's CBOW, as the paper does."""

import numpy as np
import torch

from ..errors import needs_extra
from ..nn.network import RelationNetwork
from ..nn.positions import REACH, Positions
from .batches import Batch
from .chunks import indexing
from .token_features import Pos
from .tokens import POS, TAG_ROWS

SEQUENCES = 20_000


def pretrain(network: RelationNetwork, batch: Batch, margin: int) -> None:
    first, second, tags = _sequences(batch, margin)
    for module in network.modules():
        if isinstance(module, Positions):
            _fit_cbow(module.embeddings.data[0], first)
            _fit_cbow(module.embeddings.data[1], second)
        elif isinstance(module, Pos):
            _fit_cbow(module.vectors.data, tags)


def _sequences(batch: Batch, margin: int) -> tuple[list[list[int]], ...]:
    """For the tokens read for each pair: their distances to each entity, and their tags."""
    sequences: tuple[list[list[int]], ...] = [], [], []
    spans, _, bounds, pairs = batch.candidates
    windows, _ = indexing.group_pairs(pairs, spans, bounds, margin)
    for pair, window in zip(pairs[:SEQUENCES], windows, strict=False):
        tokens = np.arange(*window)
        for role, (start, end) in enumerate(spans[pair]):
            distances = tokens - tokens.clip(start, end - 1)
            sequences[role].append((distances.clip(-REACH, REACH) + REACH).tolist())
        sequences[2].append(TAG_ROWS[batch.tokens.table[tokens, POS]].tolist())
    return sequences


def _fit_cbow(embedding: torch.Tensor, sequences: list[list[int]]) -> None:
    with needs_extra("vectors", "CBOW pretraining"):
        from gensim.models import Word2Vec
    if embedding.shape[1] and sequences:
        seed = np.random.randint(2**31)
        vectors = Word2Vec(
            sequences, vector_size=embedding.shape[1], min_count=1, sample=0, workers=1, seed=seed
        ).wv
        scaled = vectors.vectors * (float(embedding.std()) / vectors.vectors.std())
        embedding[vectors.index_to_key] = torch.from_numpy(scaled).to(embedding)
