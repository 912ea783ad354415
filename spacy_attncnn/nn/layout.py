"""The flat, unpadded arrays that say which tokens, entities and pairs a network scores.

Shapes in this package use these terms:

- context: a stretch of text that is read as a whole, such as a sentence
- tokens: the tokens of all contexts, end to end
- words: the distinct tokens, as the token features see them. Work on a word is done only once
- mentions: the entities, once for each context that they stand in
- pairs: two mentions of one context, in text order. For a scorer with `both_orders`, all pairs
  follow a second time, with their mentions swapped
- cells: one for each token of each mention's context. A cell is a token as seen from a mention

Words and tokens may end in unused rows, up to a count that suits `ops.linear`.
"""

from typing import NamedTuple

from .ops import Array


class Layout(NamedTuple):
    neighbours: Array
    """(tokens, 3) the previous, own and next token"""
    inside: Array
    """(tokens, 3) 1, or 0 where that neighbour lies past the edge of the context"""
    member_token: Array
    """the tokens of each mention, end to end"""
    member_starts: Array
    """(mentions,) where each mention starts in `member_token`"""
    cell_token: Array
    """(cells,)"""
    cell_mention: Array
    """(cells,)"""
    cell_position: Array
    """(cells,) the position code, as `positions` defines it"""
    cell_starts: Array
    """(mentions,) each mention's first cell"""
    first: Array
    """(pairs,) the pair's first mention"""
    second: Array
    """(pairs,)"""
    cell_shifts: Array
    """(pairs, 2) add to a token to get its cell for the first and for the second mention"""
    ranges: Array
    """(pairs, 2, 2) start and end token of the pair with its margins, then of the pair alone"""
