"""The paper's convolution and max over time: the only work done for each token of each pair."""

from typing import Literal

import numpy as np
import torch
from torch import Tensor

from . import ops
from .convolution import Convolution, per_token
from .layout import Layout
from .ops import Array
from .parts import PairFeature, Sizes, Text
from .positions import Positions

VALUES_PER_STEP = 1 << 26
"""On a GPU, pairs are pooled in steps of about this many values, to bound the memory."""


class PooledConvolution(PairFeature):
    """max_t tanh(W [x_t, its distances to the two entities] + b), over a window of tokens.

    The max runs over the pair and its margins. With `between`, a second one runs from the first
    entity to the second. `window` is 3, or 1 above an encoder, whose states hold their neighbours.
    """

    def __init__(
        self,
        sizes: Sizes,
        *,
        filters: int = 128,
        window: Literal[1, 3] = 1,
        position_width: int = 16,
        between: bool = True,
    ) -> None:
        super().__init__()
        self.window, self.pools, self.width = window, 1 + between, (1 + between) * filters
        self.words = (
            ops.Linear(sizes.inputs, filters)
            if window == 1
            else Convolution(inputs=sizes.inputs, outputs=filters)
        )
        self.positions = Positions(width=position_width, filters=filters)

    def forward(self, text: Text, values: None) -> Array:
        layout = text.layout
        if self.window == 1:
            by_token = per_token(
                ops.linear_of_blocks(text.inputs, self.words.weight, self.words.bias), text.of_token
            )
        else:
            by_token = self.words(text.inputs, layout.neighbours, layout.inside, text.of_token)
        # tanh keeps the order of values, so it can wait until after the max.
        return ops.tanh(max_over_time(by_token, self.positions.tables(), layout, self.pools))


def max_over_time(by_token: Array, tables: Array, layout: Layout, pools: int) -> Array:
    """max_t by_token[t] + tables[0, t's position to first] + tables[1, t's position to second].

    `by_token` is (tokens, filters). Gives (pairs, pools * filters): a max for each of the first
    `pools` of `layout.ranges`.
    """
    if isinstance(by_token, np.ndarray):
        arrays = layout.cell_position, layout.cell_shifts, layout.ranges
        return ops.primitives.max_over_time(by_token, tables, *arrays, pools, None)
    search = _search_compiled if by_token.is_cpu else _search_padded
    if not torch.is_grad_enabled():
        return search(by_token, tables, layout, pools)[0]
    # Only the winners have a gradient, so find them first and differentiate just their sums.
    with torch.no_grad():
        winners = search(by_token.detach(), tables.detach(), layout, pools)[1].long()
    filters = by_token.shape[1]
    total = by_token.gather(0, winners.view(-1, filters))
    for role in range(2):
        positions = layout.cell_position.take(winners + layout.cell_shifts[:, role, None])
        total = total + tables[role].gather(0, positions.view(-1, filters))
    return total.view(winners.shape)


def _search_compiled(
    by_token: Tensor, tables: Tensor, layout: Layout, pools: int
) -> tuple[Tensor, Tensor]:
    tensors = by_token, tables, layout.cell_position, layout.cell_shifts, layout.ranges
    winners = torch.empty(len(layout.ranges), pools * by_token.shape[1], dtype=torch.int32)
    values = ops.primitives.max_over_time(
        *(t.contiguous().numpy() for t in tensors), pools, winners.numpy()
    )
    return torch.from_numpy(values), winners


def _search_padded(
    by_token: Tensor, tables: Tensor, layout: Layout, pools: int
) -> tuple[Tensor, Tensor]:
    """The same in PyTorch's own operations, for the GPU.

    Ranges of like length go together, the longest first. A shorter one repeats its last token.
    """
    ranges = layout.ranges[:, :pools].reshape(-1, 2)
    shifts = layout.cell_shifts.repeat_interleave(pools, 0)
    lengths, order = (ranges[:, 1] - ranges[:, 0]).sort(descending=True)
    lengths, filters, done = lengths.cpu(), by_token.shape[1], 0
    values = by_token.new_empty(len(ranges), filters)
    winners = ranges.new_empty(len(ranges), filters)
    while done < len(ranges):
        steps = torch.arange(int(lengths[done]), device=by_token.device)
        rows = order[done : done + max(1, VALUES_PER_STEP // (len(steps) * filters))]
        tokens = torch.minimum(ranges[rows, :1] + steps, ranges[rows, 1:] - 1)
        total = by_token[tokens]
        for role in range(2):
            total += tables[role][layout.cell_position[tokens + shifts[rows, role, None]]]
        values[rows], step = total.max(1)
        winners[rows], done = tokens.gather(1, step), done + len(rows)
    pairs = len(layout.ranges)
    return values.view(pairs, -1), winners.view(pairs, -1)
