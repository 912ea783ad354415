"""Shen and Huang's word attention, computed once per entity and not once per pair."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .inputs import Layout
from .linear import Linear
from .positions import PLACES

CELLS_PER_BLOCK = 2048
"""So many fit the cache."""


class EntityAttention(nn.Module):
    """u_t = a · tanh(W [w_t, e] + b), α = softmax(u), s = Σ α_t w_t.

    With `local`, u_t also gets a learnt term for the token's distance to the entity.
    """

    def __init__(self, *, inputs: int, width: int, local: bool) -> None:
        super().__init__()
        self.word = Linear(inputs, width, bias=False)
        self.entity = Linear(inputs, width)
        self.score = nn.Parameter(torch.empty(width).uniform_(-0.1, 0.1))
        self.nearness = nn.Parameter(torch.zeros(PLACES)) if local else None

    def forward(
        self, states: Tensor, cell_rows: Tensor, entities: Tensor, layout: Layout
    ) -> tuple[Tensor, Tensor]:
        """s as (mentions, inputs) and α as (cells,). `cell_rows` indexes `states`."""
        keys, queries, score = self.word(states), self.entity(entities), 2 * self.score
        blocks = []
        for start in range(0, len(cell_rows), CELLS_PER_BLOCK):
            cells = slice(start, start + CELLS_PER_BLOCK)
            hidden = keys.index_select(0, cell_rows[cells])
            hidden += queries.index_select(0, layout.cell_mention[cells])
            # tanh(x) = 2σ(2x) - 1. σ is much faster, and the softmax ignores the constant.
            blocks.append(torch.mv(hidden.mul_(2).sigmoid_(), score))
        scores = torch.cat(blocks)
        if self.nearness is not None:
            scores = scores + self.nearness.index_select(0, layout.cell_place)
        # A softmax over each mention's cells. Subtracting the highest score keeps exp() finite.
        mention, zeros = layout.cell_mention, scores.new_zeros(len(entities))
        highest = zeros.scatter_reduce(0, mention, scores.detach(), "amax", include_self=False)
        powers = (scores - highest.index_select(0, mention)).exp()
        weights = powers / zeros.index_add(0, mention, powers).index_select(0, mention)
        summaries = F.embedding_bag(
            cell_rows, states, layout.cell_offsets, mode="sum", per_sample_weights=weights
        )
        return summaries, weights
