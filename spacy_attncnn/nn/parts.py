"""What the parts of the relation network are given. docs/extending.md shows how to write one."""

from typing import Any, NamedTuple

from torch import nn

from . import ops
from .layout import Layout
from .ops import Array


class Sizes(NamedTuple):
    """What a part is told when it is built. A width is 0 until the parts below it exist."""

    types: int
    """entity types, with 0 for an unknown one"""
    classes: int
    keys: int
    rows: int
    vector_width: int
    """with `keys` and `rows`, the shape of the table of word vectors"""
    inputs: int = 0
    """for an encoder, the width of the token features; for a later part, of `Text.inputs`"""
    states: int = 0
    """the width of `Text.states`"""
    pair: int = 0
    """for the scorer, the width of the pair features"""
    entity: int = 0
    """and of the entity features"""


class Text(NamedTuple):
    """The encoded text, as pair and entity features read it."""

    layout: Layout
    states: Array
    """(rows, width) the encoder's output; without an encoder, the word vectors"""
    inputs: list[Array]
    """as `states`, in blocks of columns; but without an encoder it has all token features"""
    of_token: Array | None
    """(tokens,) each token's row in those two; None if they have a row per token"""
    entities: Array
    """(mentions, width) the mean of each mention's `states`"""

    def rows(self, tokens: Array) -> Array:
        """The rows of `states` and `inputs` that belong to these tokens."""
        return tokens if self.of_token is None else ops.take(self.of_token, tokens)


class Feature(nn.Module):
    """A part that turns what it reads from a batch into `width` numbers."""

    width: int
    takes_dropout = True
    """Whether a pair or entity feature's output gets dropout."""

    def read(self, batch: Any) -> Any:
        """From a `models.batches.Batch`, the NumPy array that `forward` needs, if any."""
        return None

    def initialize(self, batch: Any, lexicon: Any) -> None:
        """Called once on new weights, with the training data and the word vectors."""


class TokenFeature(Feature):
    """`read` gives whole numbers, with a row for each token of the batch.

    `forward(ids)` gets the distinct rows, as (words, columns), and gives (words, width). It may
    give that as a list of blocks of columns, which spares a copy.
    """

    is_word = False
    """Whether it stands for the word itself. Only those get dropout, and attention reads them."""


class PairFeature(Feature):
    """`read` may give a row for each pair. `forward(text, values)` gives (pairs, width).

    Under a scorer with `both_orders`, `forward` gets each pair a second time, as `Layout` says.
    """

    def turned(self, values: Any) -> Any:
        """The rows of `read` for the pairs with their entities swapped. By default, the same."""
        return values


class EntityFeature(Feature):
    """`read` may give a row for each entity. `forward(text, values)` gives (mentions, width).

    Pairs share its work. It may return an `Attended`, whose weights then show as the attention.
    """


class Attended(NamedTuple):
    features: Array
    weights: Array
    """(cells,) summing to 1 for each mention"""
