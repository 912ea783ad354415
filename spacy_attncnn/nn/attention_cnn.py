"""The Attention-CNN, with all work that pairs can share done once."""

import math
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .attention import EntityAttention
from .convolution import Convolution, Encoder, drop, per_token
from .inputs import POS_TAGS, Layout, Window, Words
from .linear import Linear, linear
from .pooling import max_over_time
from .positions import Positions
from .words import WordEmbedding

HYPERNYMS = 4


@dataclass(frozen=True)
class Design:
    """What the config chooses. docs/config.md explains each setting."""

    spelling_width: int
    pos_width: int
    position_width: int
    type_width: int
    encoder_width: int
    encoder_depth: int
    filters: int
    attention_width: int
    hidden_width: int
    margin: int
    pair_features: bool
    entity_product: bool
    lexical_features: bool


class AttentionCNN(nn.Module):
    """Scores both directions of each pair. `context_width` is that of an outside encoder, or 0."""

    hypernyms: Tensor

    def __init__(
        self,
        design: Design,
        *,
        keys: int,
        rows: int,
        vector_width: int,
        context_width: int,
        types: int,
        classes: int,
    ) -> None:
        super().__init__()
        self.design = design
        self.words = WordEmbedding(
            keys=keys, rows=rows, vector_width=vector_width, spelling_width=design.spelling_width
        )
        self.tags = nn.Parameter(torch.randn(POS_TAGS, design.pos_width) * 0.3)
        self.types = nn.Parameter(torch.randn(types, design.type_width) * 0.3)
        mark_width = design.type_width if design.encoder_depth else 0
        self.marks = nn.Parameter(torch.randn(1 + types, mark_width) * 0.3)
        width = self.words.width + context_width
        inputs = width + design.pos_width + mark_width
        if design.encoder_width:
            self.project = Linear(inputs, design.encoder_width)
            self.encoder = Encoder(width=design.encoder_width, depth=design.encoder_depth)
            width = design.encoder_width
        # Above an encoder layer, each token's state already holds its neighbours.
        self.convolution = (
            Linear(width, design.filters)
            if design.encoder_width and design.encoder_depth
            else Convolution(inputs=design.encoder_width or inputs, outputs=design.filters)
        )
        self.positions = Positions(width=design.position_width, filters=design.filters)

        entity_width = design.type_width
        if design.attention_width:
            self.attention = EntityAttention(
                inputs=width, width=design.attention_width, local=design.pair_features
            )
            entity_width += width
        if design.pair_features or design.lexical_features:
            entity_width += width
        if design.lexical_features:
            self.register_buffer("hypernyms", torch.zeros(rows, HYPERNYMS, dtype=torch.int32))
            entity_width += 2 * width + vector_width
        self.pools = 2 if design.pair_features else 1
        self.hidden = Linear(self.pools * design.filters, design.hidden_width)
        bound = 0.5 * max(entity_width, 1) ** -0.5
        self.roles = nn.Parameter(
            torch.empty(2, design.hidden_width, entity_width).uniform_(-bound, bound)
        )
        self.output = Linear(design.hidden_width, classes)
        self.output.bias.data[0] += math.log(classes)  # most pairs have no relation
        self.compiled_weights: Any = None

    def train(self, mode: bool = True) -> "AttentionCNN":
        """Setting the mode drops `compiled`'s copy. Whoever changes the weights must set it."""
        self.compiled_weights = None
        return super().train(mode)

    def forward(
        self, words: Words, layout: Layout, context: Tensor | None = None, dropout: float = 0.0
    ) -> tuple[Tensor, Tensor]:
        """Logits as (pairs, classes), and attention as (cells,). `context` has a row per token.

        `dropout` is the rate on the words. Later layers, being narrower, get a part of it.
        """
        window = Window(layout.neighbours, layout.inside)
        states, (inputs, *extras), of_token = self._read(words, window, context, dropout)
        if isinstance(self.convolution, Convolution):
            shared = self.convolution(inputs, window, of_token, extras)
        else:
            shared = self.convolution(inputs)
        # tanh commutes with max, so it waits until after the pooling.
        pooled = tanh(max_over_time(shared, self.positions(), layout, self.pools))
        mentions, weights = self._mentions(states, of_token, words, layout)
        mentions = drop(mentions, dropout / 2)

        # An entity's share of the hidden layer is computed once, unless it has only one pair.
        first, second = (
            linear(mentions.index_select(0, chosen), weight)
            if len(chosen) < len(mentions)
            else linear(mentions, weight).index_select(0, chosen)
            for weight, chosen in zip(self.roles, (layout.first, layout.second), strict=True)
        )
        hidden = self.hidden(drop(pooled, dropout / 2)) + first + second
        if self.design.entity_product:
            # Rolled, so that a unit does not multiply the same two values that it adds.
            hidden = hidden.addcmul_(first, second.roll(1, 1))
        hidden = F.gelu(hidden) if self.design.pair_features else tanh(hidden)
        return self.output(drop(hidden, dropout / 2)), weights

    def _read(
        self, words: Words, window: Window, context: Tensor | None, dropout: float
    ) -> tuple[Tensor, list[Tensor], Tensor | None]:
        """What attention reads, what the convolution reads, and each token's row if not its own."""
        of_token: Tensor | None = words.of_token
        states = self.words(words)
        extras = [self.tags.index_select(0, words.tags), self.marks.index_select(0, words.marks)]
        if context is not None:
            states = torch.cat([per_token(states, of_token), context], 1)
            extras, of_token = [per_token(extra, of_token) for extra in extras], None
        states = drop(states, dropout)
        if not self.design.encoder_width:
            return states, [states, *extras], of_token
        inputs = torch.cat([states, *extras], 1)
        states = self.encoder(self.project(inputs), window, of_token, dropout / 4)
        return states, [drop(states, dropout / 4)], None

    def _mentions(
        self, states: Tensor, of_token: Tensor | None, words: Words, layout: Layout
    ) -> tuple[Tensor, Tensor]:
        """Each mention's features, and its attention: even weights in a network without any."""
        design, members, cells = self.design, layout.member_token, layout.cell_token
        if of_token is not None:
            members, cells = of_token.index_select(0, members), of_token.index_select(0, cells)
        entities = F.embedding_bag(members, states, layout.member_offsets, mode="mean")
        parts = [self.types.index_select(0, layout.mention_type)]
        if design.attention_width:
            summaries, weights = self.attention(states, cells, entities, layout)
            parts.append(summaries)
        else:
            weights = 1 / layout.cell_mention.bincount()[layout.cell_mention]
        if design.pair_features or design.lexical_features:
            parts.append(entities)
        if design.lexical_features:
            parts += self._lexical(per_token(states, of_token), words, layout)
        return torch.cat(parts, 1), weights

    def _lexical(self, states: Tensor, words: Words, layout: Layout) -> list[Tensor]:
        """The words before and after each entity, and the hypernyms of its last word."""
        starts = layout.member_token[layout.member_offsets]
        lasts = layout.member_token[layout.member_offsets.roll(-1) - 1]
        rows = self.hypernyms[words.rows[words.of_token[lasts]]]
        hypernyms = self.words.static(rows.view(-1)).view(len(rows), HYPERNYMS, -1).mean(1)
        sides = (starts, 0), (lasts, 2)
        around = [states[layout.neighbours[at]] * layout.inside[at][:, None] for at in sides]
        return [*around, hypernyms]


def tanh(values: Tensor) -> Tensor:
    """As 2σ(2x) - 1, which on CPU is several times faster for all but the smallest inputs."""
    return values.tanh() if len(values) < 32 else values.mul(2).sigmoid_().mul(2).sub_(1)
