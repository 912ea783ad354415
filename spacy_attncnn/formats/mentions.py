"""Relations between things that a text mentions several times, as relations between mentions."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import product

from ..errors import InputError
from .merging import MAX_UNKNOWN
from .reader import Source
from .record import Entity, Record

MAX_PAIRS = 1_000_000
"""Pairs of mentions that one relation may stand for."""
_SENTENCE_END = re.compile(r"[.!?]\s+(?=[^a-z\s])|\n")
_NO_CONCEPT = {"", "-", "-1", "None"}
_VARIANT = re.compile("variant|mutation|snp", re.IGNORECASE)

Pair = tuple[Entity, Entity]


def mention_pairs(heads: Iterable[Entity], tails: Iterable[Entity]) -> list[Pair]:
    """Each pair of two different mentions. The nearest comes last."""
    heads, tails = list(heads), list(tails)
    if len(heads) * len(tails) > MAX_PAIRS:
        raise InputError(f"a relation has over {MAX_PAIRS:,} pairs of mentions. Split the text.")
    pairs = [(head, tail) for head, tail in product(heads, tails) if head[:2] != tail[:2]]
    return sorted(pairs, key=lambda p: -max(p[0].start - p[1].end, p[1].start - p[0].end))


def link_mentions(
    record: Record,
    source: Source,
    heads: Mapping[Entity, int],
    label: str,
    tails: Mapping[Entity, int],
    evidence: Iterable[int] = (),
) -> None:
    """`heads` and `tails` give each mention's sentence.

    The label goes to the nearest mentions in each sentence that they share (in its evidence, if
    they share any there), or else in the document. The other pairs of them are unknown.
    """
    pairs = mention_pairs(heads, tails)
    if not pairs:  # a slip, which `link` notes
        record.link(next(iter(heads), None), label, next(iter(tails), None))
        return
    nearest = {heads[h]: (h, t) for h, t in pairs if heads[h] == tails[t]}
    cited = [nearest[i] for i in evidence if i in nearest]
    source.note("labels join entities that share no sentence", not nearest)
    for head, tail in cited or list(nearest.values()) or pairs[-1:]:
        record.link(head, label, tail)
    record.unknown += pairs


def nearest_pair(
    source: Source, heads: Iterable[Entity], tails: Iterable[Entity]
) -> tuple[Entity, Entity]:
    """For a record of one pair: the nearest mentions, and if possible two that do not overlap."""
    heads, tails = list(heads), list(tails)
    pairs = mention_pairs(heads, tails)
    apart = [(h, t) for h, t in pairs if h.end <= t.start or t.end <= h.start]
    source.note("pairs had a name that occurs again, and took the nearest mentions", len(apart) > 1)
    return (apart or pairs or [(heads[0], tails[0])])[-1]


class Concepts:
    """The mentions of a biomedical text by their database ids, which its relations refer to."""

    def __init__(self, record: Record, source: Source) -> None:
        self.record, self.source = record, source
        # A rough split is enough: it only picks among pairs that are otherwise unknown.
        self._starts = record.sentence_starts or [
            match.end() for match in _SENTENCE_END.finditer(record.text)
        ]
        self._mentions: dict[str, dict[Entity, int]] = defaultdict(dict)
        self.unnamed: set[Entity] = set()

    def add(self, entity: Entity | None, ids: str) -> None:
        """A mention such as "renal and liver failure" has several ids."""
        if entity is None:
            return
        # In the id of a variant, such as p|SUB|V|600|E, a bar is no separator.
        names = [ids, *re.split("[,;]" if _VARIANT.search(entity.type) else "[,;|]", ids)]
        for name in map(_plain, names):
            if name in _NO_CONCEPT:  # no relation can refer to it, whatever the text says
                self.unnamed.add(entity)
            else:
                self._mentions[name][entity] = bisect_right(self._starts, entity.start)

    def has(self, name: str) -> bool:
        return bool(self._mentions[_plain(name)])

    def link(self, head: str, label: str, tail: str) -> None:
        heads, tails = self._mentions[_plain(head)], self._mentions[_plain(tail)]
        if heads and tails:
            link_mentions(self.record, self.source, heads, label, tails)
            if len(self.record.unknown) > MAX_UNKNOWN:  # as in the full text of an article
                self.record.complete, self.record.unknown = False, []
        else:
            self.source.note("relations name a concept that has no mention, and were left out")
            self.record.doubtful.update(heads, tails)
            self.record.complete &= bool(heads or tails)


def _plain(name: str) -> str:
    return name.strip().removeprefix("MESH:")
