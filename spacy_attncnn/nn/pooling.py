"""The max over time: the only work that is done for each token of each pair."""

import torch
from torch import Tensor

from ..lazy import LazyModule
from .inputs import Layout

kernels = LazyModule(".kernels", __package__)

VALUES_PER_STEP = 1 << 26


def max_over_time(shared: Tensor, tables: Tensor, layout: Layout, pools: int) -> Tensor:
    """max_t shared[t] + tables[0, place of t to first] + tables[1, place of t to second].

    `shared` is (tokens, filters). Gives (pairs, pools * filters), a pool for each of the ranges.
    """
    search = _search_compiled if shared.is_cpu else _search_padded
    if not torch.is_grad_enabled():
        return search(shared, tables, layout, pools)[0]
    # Only the winners have a gradient, so find them first and differentiate just their sums.
    with torch.no_grad():
        winners = search(shared.detach(), tables.detach(), layout, pools)[1].long()
    filters = shared.shape[1]
    total = shared.gather(0, winners.view(-1, filters))
    for role in range(2):
        places = layout.cell_place.take(winners + layout.cell_shifts[:, role, None])
        total = total + tables[role].gather(0, places.view(-1, filters))
    return total.view(winners.shape)


def _search_compiled(
    shared: Tensor, tables: Tensor, layout: Layout, pools: int
) -> tuple[Tensor, Tensor]:
    tensors = shared, tables, layout.cell_place, layout.cell_shifts, layout.ranges
    winners = torch.empty(len(layout.ranges), pools * shared.shape[1], dtype=torch.int32)
    values = kernels.search(*(t.numpy() for t in tensors), pools, winners.numpy())
    return torch.from_numpy(values), winners


def _search_padded(
    shared: Tensor, tables: Tensor, layout: Layout, pools: int
) -> tuple[Tensor, Tensor]:
    """The same in PyTorch's own operations, for the GPU. Short ranges repeat their last token."""
    ranges = layout.ranges[:, :pools].reshape(-1, 2)
    shifts = layout.cell_shifts.repeat_interleave(pools, 0)
    steps = torch.arange(int((ranges[:, 1] - ranges[:, 0]).max()), device=shared.device)
    size = max(1, VALUES_PER_STEP // (len(steps) * shared.shape[1]))
    values, winners = [], []
    for part, shift in zip(ranges.split(size), shifts.split(size), strict=True):
        tokens = torch.minimum(part[:, :1] + steps, part[:, 1:] - 1)
        total = shared[tokens]
        for role in range(2):
            total += tables[role][layout.cell_place[tokens + shift[:, role, None]]]
        best, step = total.max(1)
        values.append(best)
        winners.append(tokens.gather(1, step))
    pairs = len(layout.ranges)
    return torch.cat(values).view(pairs, -1), torch.cat(winners).view(pairs, -1)
