"""Shen and Huang's word attention, computed once per mention and not once per pair."""

import torch
from torch import nn

from . import ops
from .parts import Attended, EntityFeature, Sizes, Text
from .positions import POSITIONS

CELLS_PER_BLOCK = 4096
"""Cells are scored in blocks, whose hidden layer is small enough to stay in the CPU's cache."""


class Attention(EntityFeature):
    """s = Σ α_t w_t, where α = softmax(u) and u_t = a · tanh(W [w_t, e] + b).

    w_t are the states of the context's tokens, and e is the mention's. With `nearness`, u_t also
    gets a learnt term for the token's position relative to the mention.
    """

    def __init__(self, sizes: Sizes, *, hidden_width: int = 32, nearness: bool = True) -> None:
        super().__init__()
        self.width = sizes.states
        self.word = ops.Linear(sizes.states, hidden_width, bias=False)
        self.entity = ops.Linear(sizes.states, hidden_width)
        self.score = nn.Parameter(torch.empty(hidden_width).uniform_(-0.1, 0.1))
        self.nearness = nn.Parameter(torch.zeros(POSITIONS)) if nearness else None

    def forward(self, text: Text, values: None) -> Attended:
        layout, rows = text.layout, text.rows(text.layout.cell_token)
        of_words, of_mentions = self.word(text.states), self.entity(text.entities)
        blocks = []
        for start in range(0, len(rows), CELLS_PER_BLOCK):
            cells = slice(start, start + CELLS_PER_BLOCK)
            hidden = ops.take(of_words, rows[cells])
            hidden += ops.take(of_mentions, layout.cell_mention[cells])
            blocks.append(ops.dot(ops.tanh(hidden), self.score))
        scores = ops.concatenate(blocks, 0)
        if self.nearness is not None:
            scores = scores + ops.take(self.nearness, layout.cell_position)
        weights = ops.softmax_groups(scores, layout.cell_mention, layout.cell_starts)
        return Attended(ops.sum_rows(text.states, rows, layout.cell_starts, weights), weights)
