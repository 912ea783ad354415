"""What the paper's network takes from outside before training: CBOW vectors and WordNet."""

from collections.abc import Sequence

import numpy as np
import torch

from ..errors import InputError
from ..nn.attention_cnn import HYPERNYMS, AttentionCNN
from ..nn.positions import REACH
from .batches import Candidates, kernels
from .lexicon import Lexicon
from .tokens import POS, TAG_ROWS, Tokens

CBOW_SEQUENCES = 20_000


def pretrain(
    network: AttentionCNN,
    lexicon: Lexicon,
    batches: Sequence[tuple[Tokens, Candidates]],
    *,
    cbow: bool,
) -> None:
    if network.design.lexical_features:
        network.hypernyms.copy_(torch.from_numpy(hypernym_rows(lexicon)))
    if cbow:
        first, second, tags = _sequences(batches, network.design.margin)
        _fit_cbow(network.positions.embeddings.data[0], first)
        _fit_cbow(network.positions.embeddings.data[1], second)
        _fit_cbow(network.tags.data, tags)


def _sequences(
    batches: Sequence[tuple[Tokens, Candidates]], margin: int
) -> tuple[list[list[int]], ...]:
    """For each pair's window: the distances to the first entity, to the second, and the tags."""
    sequences: tuple[list[list[int]], ...] = [], [], []
    for tokens, (spans, _, bounds, pairs) in batches:
        windows, _ = kernels.group_pairs(pairs, spans, bounds, margin)
        for pair, window in zip(pairs[: CBOW_SEQUENCES - len(sequences[0])], windows, strict=False):
            places = np.arange(*window)
            for role, (start, end) in enumerate(spans[pair]):
                distances = places - places.clip(start, end - 1)
                sequences[role].append((distances.clip(-REACH, REACH) + REACH).tolist())
            sequences[2].append(TAG_ROWS[tokens.table[places, POS]].tolist())
    return sequences


def _fit_cbow(embedding: torch.Tensor, sequences: list[list[int]]) -> None:
    from gensim.models import Word2Vec

    if embedding.shape[1] and sequences:
        seed = np.random.randint(2**31)
        vectors = Word2Vec(
            sequences, vector_size=embedding.shape[1], min_count=1, sample=0, workers=1, seed=seed
        ).wv
        scaled = vectors.vectors * (float(embedding.std()) / vectors.vectors.std())
        embedding[vectors.index_to_key] = torch.from_numpy(scaled).to(embedding)


def hypernym_rows(lexicon: Lexicon) -> np.ndarray:
    """For each row of the table, the rows of the nearest hypernyms of its commonest noun sense."""
    from nltk.corpus import wordnet

    try:
        wordnet.ensure_loaded()
    except LookupError as error:
        raise InputError(
            "Lexical features need WordNet to train: python -m nltk.downloader wordnet omw-1.4"
        ) from error
    rows = np.zeros((len(lexicon.data), HYPERNYMS), np.int32)
    for word, row in lexicon.words.items():
        # A word that only the bundled table has is a hash, with no spelling to look up.
        chain = wordnet.synsets(word, "n")[:1] if isinstance(word, str) else []
        for level in range(HYPERNYMS):
            chain = chain and (chain[0].hypernyms() or chain[0].instance_hypernyms())
            if chain:
                name = min(chain).lemma_names()[0].split("_")[-1].lower()
                rows[row, level], chain = lexicon.words.get(name, 0), [min(chain)]
    return rows
