"""Word vectors: a frozen int8 table, and small trained embeddings of words and their spelling."""

import numpy as np
import torch
from torch import Tensor, nn

from . import ops
from .ops import Array

SPELLING_ROWS = 4096


class WordEmbedding(nn.Module):
    """Owns its table, so that no pipeline's vocabulary can change what it computes.

    `keys` are the sorted hashes of the known words, and `key_rows` their rows of `table`. A row
    times its `scales` value is the word's vector.
    """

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
        trained_width: int = 0,
    ) -> None:
        super().__init__()
        self.register_buffer("keys", torch.empty(keys, dtype=torch.int64))
        self.register_buffer("key_rows", torch.empty(keys, dtype=torch.int32))
        self.register_buffer("table", torch.empty(rows, vector_width, dtype=torch.int8))
        self.register_buffer("scales", torch.empty(rows, 1))
        self.spelling = nn.Parameter(torch.empty(spelling_rows, spelling_width).uniform_(-0.1, 0.1))
        self.trained = nn.Parameter(torch.zeros(rows, trained_width)) if trained_width else None
        self.width = vector_width + spelling_width + trained_width
        self.spelling_rows = spelling_rows
        self.has_spelling = spelling_width > 0
        self._index: tuple[np.ndarray, ...] | None = None

    def index(self) -> tuple[np.ndarray, ...]:
        """For look-ups on the CPU: the keys, their rows, and where each 16-bit prefix starts."""
        if self._index is None:
            keys = self.keys.cpu().numpy()
            starts = (keys >> 48).searchsorted(np.arange(-(2**15), 2**15 + 1)).astype(np.int32)
            self._index = keys, self.key_rows.cpu().numpy(), starts
        return self._index

    def static(self, rows: Array) -> Array:
        """(rows, vector width) vectors of the table."""
        if isinstance(rows, np.ndarray):
            return ops.primitives.scaled_rows(self.table, self.scales, rows)
        return ops.take(self.table, rows).float().mul_(ops.take(self.scales, rows))

    def forward(self, ids: Array) -> list[Array]:
        """The frozen vectors, the spelling and the trained vectors: side by side, (words, width).

        `ids` has each word's row of `table` and, if there is spelling, three rows of it to add up.
        """
        blocks = [self.static(ids[:, 0])]
        if self.has_spelling:
            blocks.append(ops.sum_rows(self.spelling, ids[:, 1:]))
        if self.trained is not None:
            blocks.append(ops.take(self.trained, ids[:, 0]))
        return blocks
