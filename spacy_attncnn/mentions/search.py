"""A compiled loop that finds pronouns and runs of capitalised words between the entities."""

import numpy as np
from spacy import symbols

from ..jit import jit
from ..models.tokens import LOWER, ORTH, POS, SENT_START

PRONOUN_WORD, UNTAGGED_PRONOUN_WORD, ARTICLE_WORD, ORGANIZATION_WORD = range(1, 5)
TITLE_WORD, JOINER_WORD = range(5, 7)
"""The kinds of listed word. Any other word has kind 0."""
PRONOUN, NAME, DEMONYM = range(3)
"""The kinds of mention."""

_ADJ, _ADV, _AUX, _NOUN = symbols.ADJ, symbols.ADV, symbols.AUX, symbols.NOUN
_PART, _PRON, _PROPN, _PUNCT = symbols.PART, symbols.PRON, symbols.PROPN, symbols.PUNCT
_VERB, _X, _INTJ = symbols.VERB, symbols.X, symbols.INTJ


@jit
def add_mentions(
    table: np.ndarray,
    docs: np.ndarray,
    spans: np.ndarray,
    labels: np.ndarray,
    words: np.ndarray,
    types: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The spans and labels of the entities, which must not overlap, with the mentions among them.

    `words` is a hash table as `kind_of` reads it. `types` has the label for each kind of mention.
    """
    found, found_labels = np.empty((len(table), 2), np.int64), np.empty(len(table), np.int64)
    count = entity = 0
    for doc in range(len(docs) - 1):
        t, first, last = docs[doc], docs[doc], docs[doc + 1]
        while t < last:
            limit = min(spans[entity, 0], last) if entity < len(spans) else last
            if t == limit:
                end, label = spans[entity, 1], labels[entity]
                entity += 1
            elif _is_pronoun(table, t, words):
                end, label = t + 1, types[PRONOUN]
            elif t + 1 < limit and _is_description(table, t, last, words):
                end, label = t + 2, types[PRONOUN]
            elif _is_name(table, t, first, last, words):
                end = _name_end(table, t, first, last, limit, words)
                is_adjective = end == t + 1 and table[t, POS] == _ADJ
                label = types[DEMONYM if is_adjective and not _is_first(table, t, first) else NAME]
            else:
                t += 1
                continue
            found[count, 0], found[count, 1], found_labels[count] = t, end, label
            count, t = count + 1, end
    return found[:count], found_labels[:count]


@jit
def kind_of(words: np.ndarray, key: int) -> int:
    """`words` is (slots, 2): a string id and its kind, at the first free slot from id % slots."""
    slot = key & (len(words) - 1)
    while words[slot, 1] and words[slot, 0] != key:
        slot = (slot + 1) & (len(words) - 1)
    return words[slot, 1]


@jit
def _is_pronoun(table: np.ndarray, t: int, words: np.ndarray) -> bool:
    """The tag tells the pronoun "that" from the conjunction, and "who" from the WHO."""
    kind = kind_of(words, table[t, LOWER])
    return kind == UNTAGGED_PRONOUN_WORD or (kind == PRONOUN_WORD and table[t, POS] == _PRON)


@jit
def _is_description(table: np.ndarray, t: int, last: int, words: np.ndarray) -> bool:
    """As "the company", but not "the company car" or "the company Orvane"."""
    return (
        kind_of(words, table[t, LOWER]) == ARTICLE_WORD
        and kind_of(words, table[t + 1, LOWER]) == ORGANIZATION_WORD
        and (t + 2 == last or table[t + 2, POS] not in (_NOUN, _PROPN))
    )


@jit
def _is_name(table: np.ndarray, t: int, first: int, last: int, words: np.ndarray) -> bool:
    """`first` and `last` are the Doc's bounds."""
    tag = table[t, POS]
    if table[t, ORTH] == table[t, LOWER] or kind_of(words, table[t, LOWER]) == TITLE_WORD:
        return False
    if tag == _PROPN:
        return True
    if tag not in (_NOUN, _ADJ, _VERB, _ADV, _X, _INTJ):
        return False
    if not _is_first(table, t, first):
        return tag in (_NOUN, _ADJ, _X) or table[t - 1, POS] != _PUNCT
    # Any first word has a capital. Take it for a name where it stands alone as the subject, or
    # before a role and a name, as in "Arsenal winger Bukayo Saka".
    after = table[t + 1, POS] if t + 1 < last else _PUNCT
    is_role = t + 2 < last and table[t + 2, POS] == _PROPN
    is_role = is_role and (after == _NOUN or kind_of(words, table[t + 1, LOWER]) == TITLE_WORD)
    return (
        after in (_VERB, _AUX, _PART)
        or (tag == _NOUN and after in (_PUNCT, _ADV))
        or (tag in (_NOUN, _ADJ) and is_role)
    )


@jit
def _is_first(table: np.ndarray, t: int, first: int) -> bool:
    return t == first or table[t, SENT_START] == 1


@jit
def _name_end(
    table: np.ndarray, t: int, first: int, last: int, limit: int, words: np.ndarray
) -> int:
    """Where the name that starts at `t` ends. `limit` is the next entity's start."""
    end = t + 1
    while end < limit and table[end, SENT_START] != 1:
        step = 1 if kind_of(words, table[end, LOWER]) == JOINER_WORD else 0
        if end + step == limit or not _is_name(table, end + step, first, last, words):
            break
        end += step + 1
    return end
