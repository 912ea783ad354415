"""The relation network: token features, an encoder, pair and entity features, and a scorer."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import torch
from torch import nn

from . import ops
from .convolution import per_token
from .layout import Layout
from .ops import Array
from .parts import Attended, PairFeature, Sizes, Text

Build = Callable[[Sizes], Any]


class Inputs(NamedTuple):
    layout: Layout
    of_token: Array
    """(tokens,) which word each token is"""
    ids: Mapping[str, Array]
    """for each token feature, (words, columns)"""
    values: Mapping[str, Array | None]
    """for each pair or entity feature, a row per pair or per mention, if it reads any"""
    encoded: Array | None = None
    """(tokens, width) the output of an outside encoder, such as a transformer"""


class RelationNetwork(nn.Module):
    """Scores both directions of each pair. `outside_width` is that of `Inputs.encoded`, or 0."""

    def __init__(
        self,
        sizes: Sizes,
        *,
        embedding: Mapping[str, Build],
        encoder: Build | None,
        features: Mapping[str, Build],
        scorer: Build,
        outside_width: int,
    ) -> None:
        super().__init__()
        self.embedding = nn.ModuleDict({name: build(sizes) for name, build in embedding.items()})
        parts: Any = self.embedding.values()
        sizes = sizes._replace(
            inputs=outside_width + sum(part.width for part in parts),
            states=outside_width + sum(part.width for part in parts if part.is_word),
        )
        self.encoder = encoder and encoder(sizes)
        if self.encoder is not None:
            sizes = sizes._replace(inputs=self.encoder.width, states=self.encoder.width)
        self.features = nn.ModuleDict({name: build(sizes) for name, build in features.items()})
        parts = self.features.values()
        pair = sum(part.width for part in parts if isinstance(part, PairFeature))
        entity = sum(part.width for part in parts) - pair
        self.scorer = scorer(sizes._replace(pair=pair, entity=entity))
        self.both_orders = getattr(self.scorer, "both_orders", False)

    def forward(
        self, inputs: Inputs, dropout: float = 0.0, hidden: Array | None = None
    ) -> tuple[Array, Array | None]:
        """Logits as (pairs, classes), and attention as (cells,) if a feature gives any.

        `dropout` is the rate on the words. Later layers, being narrower, get a part of it.
        `hidden` is (words,): the words to blank.
        """
        text = self._encode(inputs, dropout, hidden)
        of_pairs: list[Array] = []
        of_mentions: list[Array] = []
        attention = None
        part: Any
        for name, part in self.features.items():
            result = part(text, inputs.values[name])
            if isinstance(result, Attended):
                result, attention = result
            result = ops.drop(result, dropout / 2 * part.takes_dropout)
            (of_pairs if isinstance(part, PairFeature) else of_mentions).append(result)
        mentions = ops.concatenate(of_mentions) if of_mentions else None
        return self.scorer(ops.concatenate(of_pairs), mentions, inputs.layout, dropout), attention

    def _encode(self, inputs: Inputs, dropout: float, hidden: Array | None) -> Text:
        layout, of_token = inputs.layout, inputs.of_token
        words: list[Array] = []
        others: list[Array] = []
        for name, part in self.embedding.items():
            result = part(inputs.ids[name])
            (words if part.is_word else others).extend(result if type(result) is list else [result])
        if hidden is not None:
            words = [torch.where(hidden[:, None], 0.0, vectors) for vectors in words]
        if inputs.encoded is not None:  # it differs for each token, so words can share no more
            words = [*(per_token(vectors, of_token) for vectors in words), inputs.encoded]
            others, of_token = [per_token(vectors, of_token) for vectors in others], None
        words = [ops.drop(vectors, dropout) for vectors in words]
        blocks = [*words, *others]
        if self.encoder is None:
            states = ops.concatenate(words)
        else:
            states, of_token = self.encoder(blocks, of_token, layout, dropout), None
            blocks = [ops.drop(states, dropout / 4)]
        members = (
            layout.member_token if of_token is None else ops.take(of_token, layout.member_token)
        )
        entities = ops.mean_rows(states, members, layout.member_starts)
        return Text(layout, states, blocks, of_token, entities)
