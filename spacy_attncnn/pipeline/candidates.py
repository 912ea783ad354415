"""Registered functions that choose which pairs of entities are scored."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from spacy import registry
from spacy.tokens import Doc, Span

from ..errors import InputError
from ..lazy import LazyModule
from ..mentions.finding import with_mentions
from ..models.batches import Candidates
from ..models.tokens import Tokens
from ..relations.names import is_of_type
from .sentences import fill_sentence_starts

pair_search = LazyModule(".pair_search", __package__)

MAX_PAIRS = 2_000_000
"""Candidate pairs per Doc."""
DEFAULT_DISTANCE = 100

Suggester = Callable[[Sequence[Doc]], Candidates | Iterable[tuple[Span, Span]]]


@registry.misc("attncnn.sentence_pairs.v1")
def sentence_pairs(
    max_distance: int = DEFAULT_DISTANCE,
    spans_key: str | None = None,
    type_pairs: list[list[str]] | None = None,
) -> "NearbyPairs":
    """Entities of one sentence, with at most `max_distance` tokens between them."""
    return NearbyPairs(True, max_distance, spans_key, type_pairs)


@registry.misc("attncnn.window_pairs.v1")
def window_pairs(
    max_distance: int = 40,
    spans_key: str | None = None,
    type_pairs: list[list[str]] | None = None,
) -> "NearbyPairs":
    """Entities with at most `max_distance` tokens between them, across sentences."""
    return NearbyPairs(False, max_distance, spans_key, type_pairs)


@dataclass(frozen=True)
class NearbyPairs:
    same_sentence: bool
    max_distance: int
    spans_key: str | None = None
    type_pairs: list[list[str]] | None = None
    mentions: bool = False
    """whether pronouns and missed names join `doc.ents`"""

    def __post_init__(self) -> None:
        if self.max_distance < 0:
            raise InputError(f"max_distance must be 0 or more, got {self.max_distance}.")
        if self.type_pairs == [] or any(len(pair) != 2 for pair in self.type_pairs or ()):
            raise InputError(f'type_pairs must be like [["PERSON", "ORG"]], got {self.type_pairs}.')

    def __call__(self, docs: Sequence[Doc]) -> Candidates:
        tokens = Tokens.of(docs)
        spans, labels = _group(tokens, self.spans_key) if self.spans_key else _ents(tokens)
        if self.mentions:
            fill_sentence_starts(
                tokens, pair_search.without_sentences(tokens.table, tokens.bounds, None)
            )
            spans, labels = with_mentions(tokens, spans, labels)
        bounds, pairs, most = nearby(tokens, spans, self.same_sentence, self.max_distance)
        _check_size(most)
        if self.type_pairs is not None and len(pairs):
            pairs = pairs[_has_types(tokens, labels, pairs, self.type_pairs)]
        return Candidates(spans, labels, bounds, pairs)


def adding_mentions(suggester: Suggester) -> Suggester:
    """Mentions join `doc.ents` only. A span group, or a user's own function, has all it wants."""
    if isinstance(suggester, NearbyPairs) and not suggester.spans_key:
        return replace(suggester, mentions=True)
    return suggester


def nearby(
    tokens: Tokens, spans: np.ndarray, same_sentence: bool, max_distance: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """See `pair_search.find_pairs`."""
    table, docs = tokens.table, tokens.bounds
    if same_sentence:
        fill_sentence_starts(tokens, pair_search.without_sentences(table, docs, spans))
    return pair_search.find_pairs(table, docs, spans, same_sentence, max_distance, MAX_PAIRS)


def _check_size(pairs: int) -> None:
    if pairs > MAX_PAIRS:
        raise InputError(
            f"A Doc has {pairs:,} candidate pairs, and the limit is {MAX_PAIRS:,}. Split the "
            "text, set sentence boundaries, or lower the candidates' max_distance."
        )


def _has_types(
    tokens: Tokens, labels: np.ndarray, pairs: np.ndarray, type_pairs: list[list[str]]
) -> np.ndarray:
    """Whether each pair has one of these pairs of types, in either order."""
    ids, numbers = np.unique(labels, return_inverse=True)
    names = tokens.strings(ids)
    wanted = np.zeros((len(ids), len(ids)), bool)
    for pair in type_pairs:
        one, other = ([is_of_type(name, kind) for name in names] for kind in pair)
        wanted |= np.outer(one, other) | np.outer(other, one)
    return wanted[numbers[pairs[:, 0]], numbers[pairs[:, 1]]]


def _ents(tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
    spans, labels, missing = pair_search.find_entities(tokens.table, tokens.bounds)
    if missing and any(len(d) and not d.has_annotation("ENT_IOB") for d in tokens.docs):
        raise InputError(
            "Nothing has set this Doc's entities, so there are no pairs to relate. Put an `ner` or "
            "`entity_ruler` before the relation component, or set `doc.ents` and pass the Doc to "
            "nlp(). To train or score on gold entities, read the corpus with attncnn.Corpus.v1 "
            "or run `attncnn evaluate`."
        )
    return spans, labels


def _group(tokens: Tokens, key: str) -> tuple[np.ndarray, np.ndarray]:
    """The spans under `key`. Of several with the same extent, the first gives the type."""
    labels: dict[tuple[int, int], int] = {}
    for doc, base in zip(tokens.docs, tokens.bounds.tolist(), strict=False):
        if len(doc) and key not in doc.spans:
            raise InputError(
                f"Nothing has set doc.spans[{key!r}], so there are no pairs to relate. Put a "
                "`spancat` or `span_ruler` with that key before the relation component, or "
                "change the candidates' spans_key."
            )
        for span in doc.spans.get(key, ()):
            if len(span):
                labels.setdefault((base + span.start, base + span.end), span.label)
    spans = sorted(labels)
    ids = np.array([labels[span] for span in spans], np.uint64).view(np.int64)
    return np.array(spans, np.int64).reshape(-1, 2), ids
