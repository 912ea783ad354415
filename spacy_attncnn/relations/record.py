"""The stored form of relations. No other module knows its fields or their encoding.

One record holds what one source said about one text, as plain tuples in `doc.user_data`. Its key
has the form of a Span extension's, ("._.", name, start, end), because spaCy moves such keys along
with the text in `as_doc` and `from_docs`. Offsets in a record count characters from that start, so
merging tokens leaves them right. The key's name has a fingerprint of the text, so that records of
two texts never replace each other when Docs are joined. docs/storage.md has the format.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Doc, Span

from ..errors import InputError

FORMAT_VERSION = 2
NAME = "attncnn"
"""The name to pass to `Doc.to_json(underscore=…)`. Every key's name starts with it."""
_WEIGHT, _OFFSET = "<f4", "<u4"
_ITEM_SIZE = 4
"""How many bytes a stored weight or offset takes."""

Encoded = Sequence[Any]
"""A pair or an attention in its stored form. Other modules only pass it on."""


class Argument(NamedTuple):
    """A stored head or tail, with offsets into the Doc that now holds it."""

    start: int
    end: int
    type: str
    first_word: str


class Pair(NamedTuple):
    label: str | None
    """None for a pair without a relation: known to have none at score 1, and unknown at 0"""
    score: float
    head: Argument
    tail: Argument
    attention: Encoded | None


class Record(NamedTuple):
    start: int
    end: int
    """with `start`, the annotated text's characters in this Doc; `as_doc` may cut parts off"""
    source: str | None
    """the component that predicted it, or None for `set_relations`"""
    complete: bool
    """whether the pairs that it does not list have no relation"""
    labels: Sequence[str] | None
    """the only labels that were annotated, or None for all"""
    pairs: Iterable[Pair]


def source_name(extension: str, component: str) -> str:
    """How a component signs its records. spaCy allows no dot in a component's name."""
    return f"{extension}.{component}"


def extension_of(source: str | None) -> str | None:
    """None for `set_relations`, and for version 1, which signs with the component's name alone."""
    return (source or "").rpartition(".")[0] or None


def replaced_by(source: str) -> Callable[[str | None], bool]:
    """Which sources a component's new record replaces: its own, and `set_relations`."""
    return {source, source.rpartition(".")[2], None}.__contains__


def read(doc: Doc) -> Iterator[Record]:
    for key in _keys(doc):
        start, end = key[2:]
        for stored in doc.user_data[key] or ():
            source, complete, labels, encoded = _upgraded(stored, end - start)
            pairs = [_decode_pair(pair, start) for pair in encoded]
            yield Record(start, end, source, complete, labels, pairs)


def write(
    docs: Iterable[Doc],
    lengths: Iterable[int],
    fingerprints: Iterable[int],
    pairs: Iterable[Iterable[Encoded]],
    *,
    source: str | None,
    complete: bool,
    labels: Sequence[str] | None = None,
) -> None:
    """Add a record to each Doc. The other lists have its text's length, and so on."""
    prefix = f"{NAME}:{source or ''}:"
    for doc, length, fingerprint, own in zip(docs, lengths, fingerprints, pairs, strict=True):
        if length:
            data, key = doc.user_data, ("._.", f"{prefix}{fingerprint}", 0, length)
            records = ((FORMAT_VERSION, source, complete, labels, tuple(own)),)
            data[key] = (*data[key], *records) if data and key in data else records


def clear(doc: Doc, which: Callable[[str | None], bool] = lambda source: True) -> None:
    """Remove the records of the sources that `which` accepts: by default, all."""
    for key in _keys(doc):
        # Copies of a Doc share their values, so a value is replaced and never changed.
        if kept := tuple(stored for stored in doc.user_data.pop(key) or () if not which(stored[1])):
            doc.user_data[key] = kept


def is_key(key: Any) -> bool:
    """Whether this key of `doc.user_data` holds records."""
    is_extension = type(key) is tuple and len(key) == 4 and key[0] == "._."
    return is_extension and key[1].partition(":")[0] == NAME


def fingerprints(words: np.ndarray, starts: np.ndarray, bounds: np.ndarray) -> list[int]:
    """A number for each of several texts, which differs if their words do.

    `words` and `starts` are the ORTH and IDX of all their tokens, as int64. Text `i` has those from
    `bounds[i]` to `bounds[i + 1]`.
    """
    sums = np.zeros(len(words) + 1, np.int64)
    (words * (2 * starts + 1)).cumsum(out=sums[1:])
    at_bounds = sums[bounds]
    return ((at_bounds[1:] - at_bounds[:-1]) & 0xFFFFFFFFFF).tolist()


def encode_pair(
    head: Span, label: str | None, tail: Span, score: float, attention: Encoded | None
) -> Encoded:
    arguments = ((s.start_char, s.end_char, s.label_, s[0].text) for s in (head, tail))
    return label, float(score), *next(arguments), *next(arguments), attention


def encode_attention(
    starts: Sequence[int], end: int, head: np.ndarray, tail: np.ndarray
) -> Encoded:
    """`starts` is each token's first character, and `end` the last token's end."""
    distances = np.subtract(starts, starts[0])
    return (
        starts[0],
        end,
        _packed(distances, _OFFSET),
        _packed(head, _WEIGHT),
        _packed(tail, _WEIGHT),
    )


def encode_predictions(
    labels: Iterable[str],
    scores: np.ndarray,
    characters: np.ndarray,
    names: Iterator[str],
    runs: np.ndarray,
    starts: np.ndarray,
    weights: np.ndarray,
) -> tuple[Encoded, ...]:
    """What `encode_pair` gives, for many relations at once and with no Span.

    - `characters`: (relations, 6) the start and end of the head, the tail and the text read.
    - `names`: for each relation in turn, the head's type and first word, then the tail's.
    - `runs`: (relations, 4) how many tokens were read, then where their run begins in `starts`
      (each token's offset) and where the head's and the tail's begin in `weights`.
    """
    all_starts, all_weights = _packed(starts, _OFFSET), _packed(weights, _WEIGHT)
    columns = *characters.T.tolist(), *(runs.T * _ITEM_SIZE).tolist()
    # fmt: off
    return tuple([
        (
            label, score,
            head_start, head_end, head_type, head_word, tail_start, tail_end, tail_type, tail_word,
            (
                read_start, read_end, all_starts[at : at + size],
                all_weights[at_head : at_head + size], all_weights[at_tail : at_tail + size],
            ) if size else None,
        )
        for (
            label, score, head_type, head_word, tail_type, tail_word,
            head_start, head_end, tail_start, tail_end, read_start, read_end,
            size, at, at_head, at_tail,
        ) in zip(labels, scores.tolist(), names, names, names, names, *columns, strict=True)
    ])
    # fmt: on


def attention_extent(attention: Encoded, origin: int) -> tuple[int, int]:
    """The characters that the model read. `origin` is the start of the attention's record."""
    return origin + attention[0], origin + attention[1]


def attention_weights(attention: Encoded) -> np.ndarray:
    """(2, tokens) the head's and the tail's."""
    return np.frombuffer(_unpacked(attention[3] + attention[4]), _WEIGHT).reshape(2, -1)


def attention_starts(attention: Encoded, origin: int) -> np.ndarray:
    """(tokens,) the first character of the token that each weight was given to."""
    starts = np.frombuffer(_unpacked(attention[2]), _OFFSET).astype(int)
    return starts - starts[0] + origin + attention[0]


def _packed(values: np.ndarray, dtype: str) -> bytes:
    return values.astype(dtype, copy=False).tobytes()


def _unpacked(data: bytes | str) -> bytearray:
    """JSON and version 1 have bytes as hexadecimal text."""
    return bytearray.fromhex(data) if isinstance(data, str) else bytearray(data)


def _decode_pair(pair: Encoded, origin: int) -> Pair:
    head = Argument(origin + pair[2], origin + pair[3], pair[4], pair[5])
    tail = Argument(origin + pair[6], origin + pair[7], pair[8], pair[9])
    return Pair(pair[0], pair[1], head, tail, pair[10])


def _upgraded(stored: Sequence[Any], length: int) -> Sequence[Any]:
    """The fields after the version, as today's format has them. `length` is the key's span's."""
    if stored[0] == FORMAT_VERSION:
        return stored[1:]
    if stored[0] != 1:
        raise InputError(
            f"This Doc's relations have format version {stored[0]}, and this release reads up to "
            f"version {FORMAT_VERSION}. Upgrade spacy-attncnn."
        )
    # Version 1 has a record under the annotated text, and one for each pair under its head.
    if len(stored) == 2:
        return stored[1], True, None, ()
    _, source, label, head_type, head_word, *tail, score, attention = stored
    return source, False, None, [(label, score, 0, length, head_type, head_word, *tail, attention)]


def _keys(doc: Doc) -> list[tuple[str, str, int, int]]:
    return list(filter(is_key, doc.user_data))


def _to_json(doc: Doc) -> list[Any]:
    # spaCy itself exports the keys of version 1, whose name is that of the Span extension.
    return _as_json([(*key[1:], doc.user_data[key]) for key in _keys(doc) if key[1] != NAME])


def _as_json(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_as_json, value))
    return value.hex() if isinstance(value, bytes) else value


def _from_json(doc: Doc, items: Iterable[Sequence[Any]]) -> None:
    for name, start, end, records in items:
        doc.user_data["._.", name, start, end] = records


Doc.set_extension(NAME, getter=_to_json, setter=_from_json, force=True)
Span.set_extension(NAME, default=None, force=True)  # `from_json` needs it for version 1
