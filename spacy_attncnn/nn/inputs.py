"""The flat, unpadded arrays that the networks read.

Shapes use one vocabulary:

- words: the distinct (spelling, POS, entity type) combinations of a batch
- tokens: the tokens of all contexts, end to end; a context is a stretch of text read as a whole
- mentions: the entities, once for each context that they stand in
- cells: one for each token of each mention's context
- pairs: two mentions of one context, in text order

Words and tokens may end in unused rows, up to a number that suits `linear`.
"""

from typing import Any, NamedTuple, TypeVar

import torch

POS_TAGS = 15

Array = Any
"""A NumPy array as it is made, and a tensor after `to_device`."""


class Words(NamedTuple):
    rows: Array
    """(words,) the row of the static vector"""
    spelling: Array
    """(words, features) rows of the hashed embedding"""
    tags: Array
    """(words,) the coarse POS tag"""
    marks: Array
    """(words,) 0 outside the entities, else one more than the row of the entity's type"""
    of_token: Array
    """(tokens,) which word each token is"""


class Window(NamedTuple):
    neighbours: Array
    """(tokens, window) the tokens that a convolution reads for each token"""
    inside: Array
    """(tokens, window) 1, or 0 where the neighbour lies past the edge of the context"""


class Layout(NamedTuple):
    neighbours: Array
    """(tokens, 3) with `inside`, the Window of the previous, own and next token"""
    inside: Array
    member_token: Array
    """the tokens of each mention, end to end"""
    member_offsets: Array
    """(mentions,) where each mention starts in `member_token`"""
    mention_type: Array
    """(mentions,)"""
    cell_token: Array
    """(cells,)"""
    cell_mention: Array
    """(cells,)"""
    cell_place: Array
    """(cells,) where the token lies, seen from the mention: see `positions`"""
    cell_offsets: Array
    """(mentions,) each mention's first cell"""
    first: Array
    """(pairs,) the mention that comes first in the text"""
    second: Array
    """(pairs,)"""
    cell_shifts: Array
    """(pairs, 2) add to a token to get its cell for the first and for the second mention"""
    ranges: Array
    """(pairs, 2, 2) start and end token of the window around a pair, and of the pair itself"""


Arrays = TypeVar("Arrays", Words, Layout)


def to_device(arrays: Arrays, device: torch.device) -> Arrays:
    return type(arrays)(*(torch.from_numpy(array).to(device) for array in arrays))
