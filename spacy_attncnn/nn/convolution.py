"""A convolution over flat, ragged text, and the encoder that is made of it."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from . import ops
from .frozen import constant
from .layout import Layout
from .ops import Array
from .parts import Sizes


class Convolution(nn.Module):
    """y_t = b + Σ_k W_k x_{neighbours[t, k]}, with zeros past the edges of a context.

    Each W_k x is computed once per word, and a token only adds up its window's.
    """

    slots: Tensor

    def __init__(self, *, inputs: int, outputs: int, window: int = 3) -> None:
        super().__init__()
        bound = (inputs * window) ** -0.5
        self.weight = nn.Parameter(torch.empty(window, outputs, inputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.register_buffer("slots", torch.arange(window), persistent=False)

    @constant
    def stacked(self) -> tuple[Tensor, Tensor]:
        """All W_k as one matrix, and its bias, which goes with the token's own slot."""
        window, outputs, _ = self.weight.shape
        before, after = (window - 1) // 2 * outputs, window // 2 * outputs
        return self.weight.flatten(0, 1), F.pad(self.bias, (before, after))

    def forward(
        self, blocks: list[Array], neighbours: Array, inside: Array, of_token: Array | None = None
    ) -> Array:
        """(tokens, outputs). x is `blocks` side by side. With `of_token`, it has a row per word.

        `neighbours` and `inside` are (tokens, window), as in `Layout`.
        """
        window, outputs, _ = self.weight.shape
        products = ops.linear_of_blocks(blocks, *self.stacked()).reshape(-1, outputs)
        rows = neighbours if of_token is None else of_token.take(neighbours)
        return ops.sum_rows(products, rows * window + self.slots, weights=inside)


class GatedEncoder(nn.Module):
    """A projection, then `depth` times x + GLU(convolution(x)). All pairs share its work.

    The convolution is most of the network's cost, so it changes only the first `gated_width`
    columns. The others keep the word itself.
    """

    def __init__(
        self, sizes: Sizes, *, width: int = 128, gated_width: int = 64, depth: int = 1
    ) -> None:
        super().__init__()
        self.width, self.gated_width = width, min(gated_width, width)
        self.project = ops.Linear(sizes.inputs, width)
        self.layers = nn.ModuleList(
            Convolution(inputs=width, outputs=2 * self.gated_width) for _ in range(depth)
        )

    def forward(
        self, blocks: list[Array], of_token: Array | None, layout: Layout, dropout: float
    ) -> Array:
        """(tokens, width), from token features that have a row per word if `of_token` is given."""
        states = ops.linear_of_blocks(blocks, self.project.weight, self.project.bias)
        for layer in self.layers:
            dropped = [ops.drop(states, dropout / 4)]
            change = ops.glu(layer(dropped, layout.neighbours, layout.inside, of_token))
            states, of_token = ops.add_left(per_token(states, of_token), change), None
        return per_token(states, of_token)


def per_token(states: Array, of_token: Array | None) -> Array:
    return states if of_token is None else ops.take(states, of_token)
