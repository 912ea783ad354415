"""The built-in pair features, apart from the pooled convolution."""

import numpy as np
import torch
from torch import Tensor

from ..lazy import LazyModule
from ..nn import ops
from ..nn.ops import Array
from ..nn.parts import PairFeature, Sizes, Text
from .batches import Batch
from .parts import part

indexing = LazyModule(".indexing", __package__)

_HIGHEST = np.array([2, 2, 5])
"""Each count stops here."""


@part("attncnn.EntitiesBetween.v1", takes_numpy=True)
class EntitiesBetween(PairFeature):
    """How many entities stand between the two: of the first's type, of the second's, and in all.

    In "Ada of Orvane and Bo of Tessel", that tells (Ada, Tessel) from (Ada, Orvane). A max over
    the words cannot count. Each count is given as a one-hot vector, with columns of its own for a
    pair that is read with its entities swapped.
    """

    takes_dropout = False
    one_hot: Tensor

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.width, self._columns = 2 * int(sum(_HIGHEST + 1)), np.cumsum([0, *(_HIGHEST[:-1] + 1)])
        self.register_buffer("one_hot", torch.eye(self.width), persistent=False)

    def read(self, batch: Batch) -> np.ndarray:
        spans, _, _, pairs = batch.candidates
        counts = indexing.count_between(pairs, spans, batch.types)
        return np.minimum(counts, _HIGHEST) + self._columns

    def turned(self, columns: np.ndarray) -> np.ndarray:
        return columns + self.width // 2

    def forward(self, text: Text, columns: Array) -> Array:
        return ops.sum_rows(self.one_hot, columns)
