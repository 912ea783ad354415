"""Chen's Parallel CNN and Deep CNN, over flat, ragged questions."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .convolution import Convolution
from .ops import Linear, drop
from .words import WordEmbedding

SPELLING_ROWS = 8192


class QuestionCNN(nn.Module):
    """Convolutions side by side or in series, a max over time, and two fully connected layers."""

    def __init__(
        self,
        *,
        windows: Sequence[int],
        in_series: bool,
        filters: int,
        hidden_width: int,
        classes: int,
        **embedding: int,
    ) -> None:
        super().__init__()
        self.windows, self.in_series = windows, in_series
        self.words = WordEmbedding(**embedding, spelling_rows=SPELLING_ROWS)
        self.convolutions = nn.ModuleList(
            Convolution(
                inputs=filters if in_series and number else self.words.width,
                outputs=filters,
                window=window,
            )
            for number, window in enumerate(windows)
        )
        self.hidden = Linear(filters * (1 if in_series else len(windows)), hidden_width)
        self.output = Linear(hidden_width, classes)

    def forward(
        self, ids: Tensor, of_token: Tensor, lengths: Tensor, dropout: float = 0.0
    ) -> Tensor:
        """(questions, classes) logits. An empty question pools to zeros.

        `ids` are those of the distinct words, and `of_token` says which word each token is.
        """
        features = self.features(ids, of_token, lengths, dropout)
        tokens = torch.arange(len(features), device=lengths.device)
        pooled = F.embedding_bag(tokens, features, lengths.cumsum(0) - lengths, mode="max").relu()
        return self.output(drop(F.gelu(self.hidden(drop(pooled, dropout))), dropout))

    def features(
        self, ids: Tensor, of_token: Tensor, lengths: Tensor, dropout: float = 0.0
    ) -> Tensor:
        """(tokens, filters) the values that are pooled."""
        states = [drop(block, dropout) for block in self.words(ids)]
        outputs: list[Tensor] = []
        for layer, window in zip(self.convolutions, self.windows, strict=True):
            neighbours = _neighbours(lengths, window)
            if self.in_series and outputs:
                outputs.append(layer([drop(F.gelu(outputs.pop()), dropout / 2)], *neighbours))
            else:
                outputs.append(layer(states, *neighbours, of_token))
        return torch.cat(outputs, 1)

    def fields(self) -> list[tuple[int, int]]:
        """For each of the features, how many tokens it sees before and after its own."""
        sides = [((window - 1) // 2, window // 2) for window in self.windows]
        if self.in_series:
            sides = [(sum(before for before, _ in sides), sum(after for _, after in sides))]
        return [side for side in sides for _ in range(self.hidden.in_features // len(sides))]


def _neighbours(lengths: Tensor, window: int) -> tuple[Tensor, Tensor]:
    """Each token's window, and whether each of those tokens is inside its question."""
    ends = lengths.cumsum(0).repeat_interleave(lengths)[:, None]
    starts = ends - lengths.repeat_interleave(lengths)[:, None]
    steps = torch.arange(window, device=lengths.device) - (window - 1) // 2
    tokens = torch.arange(len(ends), device=lengths.device)[:, None] + steps
    inside = (starts <= tokens) & (tokens < ends)
    return tokens * inside, inside.float()
