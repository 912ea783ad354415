"""Convolutions over flat, ragged text."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .inputs import Window
from .linear import linear_joined


class Convolution(nn.Module):
    """y_t = b + Σ_k W_k x_{neighbours[t, k]}, with zeros past the edges of a context."""

    slots: Tensor

    def __init__(self, *, inputs: int, outputs: int, window: int = 3) -> None:
        super().__init__()
        bound = (inputs * window) ** -0.5
        self.weight = nn.Parameter(torch.empty(window, outputs, inputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.register_buffer("slots", torch.arange(window), persistent=False)

    def forward(
        self,
        states: Tensor,
        window: Window,
        of_token: Tensor | None = None,
        extras: Sequence[Tensor] = (),
    ) -> Tensor:
        """(tokens, outputs). With `of_token`, `states` has a row per word, not per token.

        `extras` are more columns of `states`.
        """
        size, outputs, inputs = self.weight.shape
        rows = window.neighbours if of_token is None else of_token.take(window.neighbours)
        rows = torch.add(self.slots, rows, alpha=size)
        shares = linear_joined([states, *extras], self.weight.view(-1, inputs)).view(-1, outputs)
        summed = F.embedding_bag(rows, shares, mode="sum", per_sample_weights=window.inside)
        return summed.add_(self.bias)


class Encoder(nn.Module):
    """Residual gated convolutions, run once per token whatever the number of pairs."""

    def __init__(self, *, width: int, depth: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            Convolution(inputs=width, outputs=2 * width) for _ in range(depth)
        )

    def forward(
        self, states: Tensor, window: Window, of_token: Tensor | None, dropout: float
    ) -> Tensor:
        """(tokens, width)"""
        for layer in self.layers:
            change = F.glu(layer(drop(states, dropout), window, of_token))
            states, of_token = change.add_(per_token(states, of_token)), None
        return per_token(states, of_token)


def per_token(states: Tensor, of_token: Tensor | None) -> Tensor:
    return states if of_token is None else states.index_select(0, of_token)


def drop(values: Tensor, rate: float) -> Tensor:
    """Dropout. Random numbers are most of its cost on CPU, so each draw serves four values."""
    if not rate:
        return values
    draws = values.new_empty(values.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
    shorts = draws.view(torch.int16)[: values.numel()].view(values.shape)
    return values * shorts.to(values.dtype).ge_(2**16 * rate - 2**15).div_(1 - rate)
