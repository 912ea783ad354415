"""The flat, unpadded tensors that the networks read.

Shapes use one vocabulary:

- words: the distinct (spelling, POS, entity type) combinations of a batch
- tokens: the tokens of all contexts, end to end; a context is a stretch of text read as a whole
- mentions: the entities, once for each context that they stand in
- cells: one for each token of each mention's context
- pairs: two mentions of one context, in text order

Words and tokens may end in unused rows, up to a number that suits `linear`.
"""

from typing import NamedTuple

from torch import Tensor

POS_TAGS = 15


class Words(NamedTuple):
    rows: Tensor
    """(words,) the row of the static vector"""
    spelling: Tensor
    """(words, features) rows of the hashed embedding"""
    tags: Tensor
    """(words,) the coarse POS tag"""
    marks: Tensor
    """(words,) 0 outside the entities, else one more than the row of the entity's type"""
    of_token: Tensor
    """(tokens,) which word each token is"""


class Window(NamedTuple):
    neighbours: Tensor
    """(tokens, window) the tokens that a convolution reads for each token"""
    inside: Tensor
    """(tokens, window) 1, or 0 where the neighbour lies past the edge of the context"""


class Layout(NamedTuple):
    neighbours: Tensor
    """(tokens, 3) with `inside`, the Window of the previous, own and next token"""
    inside: Tensor
    member_token: Tensor
    """the tokens of each mention, end to end"""
    member_offsets: Tensor
    """(mentions,) where each mention starts in `member_token`"""
    mention_type: Tensor
    """(mentions,)"""
    cell_token: Tensor
    """(cells,)"""
    cell_mention: Tensor
    """(cells,)"""
    cell_place: Tensor
    """(cells,) where the token lies, seen from the mention: see `positions`"""
    cell_offsets: Tensor
    """(mentions,) each mention's first cell"""
    first: Tensor
    """(pairs,) the mention that comes first in the text"""
    second: Tensor
    """(pairs,)"""
    cell_shifts: Tensor
    """(pairs, 2) add to a token to get its cell for the first and for the second mention"""
    ranges: Tensor
    """(pairs, 2, 2) start and end token of the window around a pair, and of the pair itself"""
