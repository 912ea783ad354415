"""Word vectors: a frozen int8 table, and a small trained embedding of spelling."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .inputs import Words

SPELLING_ROWS = 4096


class WordEmbedding(nn.Module):
    """Owns its table, so that no pipeline's vocabulary can change what it computes."""

    keys: Tensor
    key_rows: Tensor
    table: Tensor
    scales: Tensor

    def __init__(
        self,
        *,
        keys: int,
        rows: int,
        vector_width: int,
        spelling_width: int,
        spelling_rows: int = SPELLING_ROWS,
    ) -> None:
        super().__init__()
        self.register_buffer("keys", torch.empty(keys, dtype=torch.int64))
        self.register_buffer("key_rows", torch.empty(keys, dtype=torch.int32))
        self.register_buffer("table", torch.empty(rows, vector_width, dtype=torch.int8))
        self.register_buffer("scales", torch.empty(rows, 1))
        self.spelling = nn.Parameter(torch.empty(spelling_rows, spelling_width).uniform_(-0.1, 0.1))
        self.width, self.spelling_rows = vector_width + spelling_width, spelling_rows
        self._index: tuple[np.ndarray, ...] | None = None

    def index(self) -> tuple[np.ndarray, ...]:
        """In host memory: the sorted keys, their rows, and where each 16-bit prefix starts."""
        if self._index is None:
            keys = self.keys.cpu().numpy()
            starts = (keys >> 48).searchsorted(np.arange(-(2**15), 2**15 + 1)).astype(np.int32)
            self._index = keys, self.key_rows.cpu().numpy(), starts
        return self._index

    def static(self, rows: Tensor) -> Tensor:
        return self.table.index_select(0, rows).float().mul_(self.scales.index_select(0, rows))

    def forward(self, words: Words) -> Tensor:
        """(words, width)"""
        vectors = self.static(words.rows)
        if self.width == vectors.shape[1]:
            return vectors
        return torch.cat([vectors, F.embedding_bag(words.spelling, self.spelling, mode="sum")], 1)
