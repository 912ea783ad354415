"""From the features of a pair and of its two entities to a logit for each class."""

import math
from typing import Literal

import torch
from torch import nn

from . import ops
from .layout import Layout
from .ops import Array
from .parts import Sizes


class Scorer(nn.Module):
    """logits = W_o · activation(W p + b + u + v), where u = U e_first and v = V e_second.

    With `product`, u_i · v_{i-1} is added to unit i, so that a unit can test both entities at once.

    With `both_orders`, the network reads each pair twice: with its first entity as the head, and
    with its second. One output per label then serves both directions, so what it learns of
    "X hired Y" helps with "Y was hired by X". Otherwise each direction has an output of its own.

    With `rival_width`, a second hidden layer also sees the other pairs of the two entities.
    """

    def __init__(
        self,
        sizes: Sizes,
        *,
        hidden_width: int = 128,
        activation: Literal["gelu", "tanh"] = "gelu",
        product: bool = True,
        both_orders: bool = True,
        rival_width: int = 0,
    ) -> None:
        super().__init__()
        if not (sizes.pair and hidden_width):
            raise ValueError("The scorer needs a pair feature, and a hidden_width above 0.")
        self.product, self.activation = product, {"gelu": ops.gelu, "tanh": ops.tanh}[activation]
        self.hidden = ops.Linear(sizes.pair, hidden_width)
        bound = 0.5 * max(sizes.entity, 1) ** -0.5
        self.roles = nn.Parameter(
            torch.empty(2, hidden_width, sizes.entity).uniform_(-bound, bound)
        )
        self.rivals = Rivals(hidden_width, rival_width) if rival_width else None
        self.both_orders = both_orders
        self.output = ops.Linear(
            hidden_width, 1 + sizes.classes // 2 if both_orders else sizes.classes
        )
        # Most pairs have no relation.
        self.output.bias.data[0] += math.log(sizes.classes) / (1 + both_orders)

    def forward(
        self, pairs: Array, mentions: Array | None, layout: Layout, dropout: float
    ) -> Array:
        """(pairs, classes), from features as (pairs, width) and (mentions, width)."""
        hidden = self.hidden(pairs)
        if mentions is not None:
            first = _project(mentions, layout.first, self.roles[0])
            second = _project(mentions, layout.second, self.roles[1])
            hidden = hidden + first + second
            if self.product:
                hidden += first * ops.concatenate([second[:, -1:], second[:, :-1]])
        hidden = self.activation(hidden)
        if self.rivals is not None:
            hidden = hidden + self.activation(self.rivals(hidden, layout))
        logits = self.output(ops.drop(hidden, dropout / 2))
        return _join_orders(logits) if self.both_orders else logits


class Rivals(nn.Module):
    """Lets the pairs of one entity compete, or agree as those of a list do.

    In "Ada of Orvane sued Tessel", Ada's strong pair with Orvane speaks against her other one. Each
    entity takes a max over its pairs as the first, and one over its pairs as the second.
    """

    def __init__(self, hidden_width: int, width: int) -> None:
        super().__init__()
        self.width, bound = width, (hidden_width + 4 * width) ** -0.5
        self.messages = ops.Linear(hidden_width, 2 * width)
        self.own = ops.Linear(hidden_width, hidden_width)
        self.roles = nn.Parameter(torch.empty(2, hidden_width, 2 * width).uniform_(-bound, bound))

    def forward(self, hidden: Array, layout: Layout) -> Array:
        """(pairs, hidden width), from the same."""
        messages, count = self.messages(hidden), len(layout.member_starts)
        as_first = ops.max_groups(messages[:, : self.width], layout.first, count)
        as_second = ops.max_groups(messages[:, self.width :], layout.second, count)
        mentions = ops.concatenate([as_first, as_second])
        first = _project(mentions, layout.first, self.roles[0])
        return self.own(hidden) + first + _project(mentions, layout.second, self.roles[1])


def _join_orders(logits: Array) -> Array:
    """From (2 * pairs, 1 + labels) to (pairs, classes). The two "no relation" logits add up."""
    pairs = len(logits) // 2
    both = ops.concatenate([logits[:pairs, :, None], logits[pairs:, :, None]], 2).reshape(pairs, -1)
    return ops.concatenate([both[:, :1] + both[:, 1:2], both[:, 2:]])


def _project(mentions: Array, chosen: Array, weight: Array) -> Array:
    """mentions[chosen] @ weight.T, with the product taken over whichever has fewer rows."""
    if len(chosen) < len(mentions):
        return ops.linear(ops.take(mentions, chosen), weight)
    return ops.take(ops.linear(mentions, weight), chosen)
