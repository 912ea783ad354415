"""Make richer static word vectors by fusing a table with what transformers know of each word."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from gensim.models import KeyedVectors
from rich.progress import track
from transformers import AutoModel, AutoTokenizer

from ..models.vectors import WordVectors

WORDS_PER_BATCH = 256


def fuse_vectors(
    base: WordVectors,
    *,
    embed: Sequence[str],
    encode: Sequence[str],
    width: int,
    bfloat16: bool = False,
) -> WordVectors:
    """Join `base`, the input embeddings of `embed` and the outputs of `encode`; cut by PCA."""
    # Spellings that share a row in `base` go on sharing one; the first speaks for them.
    words = [base.words[i] for i in np.unique(base.rows, return_index=True)[1]]
    blocks = [torch.from_numpy(base.data)]
    with torch.inference_mode():
        with torch.autocast("cpu", enabled=bfloat16):
            blocks += [_word_states(name, words, run=False) for name in embed]
            blocks += [_word_states(name, words, run=True) for name in encode]
        # Unit length gives every source the same say in the PCA.
        joined = torch.cat([torch.nn.functional.normalize(b - b.mean(0)) for b in blocks], dim=1)
        axes = torch.linalg.eigh(joined.T @ joined).eigenvectors.flip(1)[:, :width]
        # PCA puts most of the signal in a few dimensions, which dropout would then wipe out.
        noise = torch.randn(
            axes.shape[1], axes.shape[1], generator=torch.Generator().manual_seed(0)
        )
        rotation = torch.linalg.qr(noise).Q
        return WordVectors(base.words, base.rows, (joined @ (axes @ rotation)).numpy())


def write_vectors(vectors: WordVectors, path: Path) -> None:
    """Write word2vec's binary format, with the commonest words first."""
    order = np.argsort(vectors.rows, kind="stable")
    order = order[[vectors.words[i].split() == [vectors.words[i]] for i in order]]
    table = KeyedVectors(vectors.data.shape[1])
    table.add_vectors([vectors.words[i] for i in order], vectors.data[vectors.rows[order]])
    table.save_word2vec_format(str(path), binary=True)


def _word_states(name: str, words: list[str], *, run: bool) -> torch.Tensor:
    """The mean over each word's pieces, of the model's last layer or of its input table."""
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name).eval()
    pieces = tokenizer([" " + w for w in words], add_special_tokens=run, truncation=True).input_ids
    by_length: dict[int, list[int]] = {}
    for i, ids in enumerate(pieces):
        by_length.setdefault(len(ids), []).append(i)
    by_length.pop(0, None)
    batches = [
        group[i : i + WORDS_PER_BATCH]
        for group in by_length.values()
        for i in range(0, len(group), WORDS_PER_BATCH)
    ]
    states = torch.zeros(len(words), model.config.hidden_size)
    for batch in track(batches, description=name):
        ids = torch.tensor([pieces[i] for i in batch])
        hidden = model(ids).last_hidden_state if run else model.get_input_embeddings()(ids)
        states[batch] = hidden.float().mean(1)
    return states
