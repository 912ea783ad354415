"""Lay Docs out as passages, with entities as bars below the text and relations as arrows above.

A passage is a CSS grid. Its text is cut at the edges of entities, and each piece takes two
columns, so that an arrow can start and end at the line in the middle of a piece.
"""

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from spacy.tokens import Doc, Span

from ..relations import ID_KEY, Relation, get_relations
from .html import Page, fill

View = dict[str, Any]


def render(docs: Doc | Iterable[Doc], *, title: str = "Relations") -> Page:
    """One HTML page that needs no network, with each Doc's entities, relations and attention."""
    views = [_doc_view(doc) for doc in ([docs] if isinstance(docs, Doc) else docs)]
    labels = {r["label"] for v in views for p in v["passages"] for r in p["relations"]}
    return fill("relations.html", title=title, docs=views, labels=sorted(labels))


def relation_view(rel: Relation) -> View:
    view: View = {"head": rel.head.text, "label": rel.label, "tail": rel.tail.text}
    view |= {"score": rel.score, "attention": []}
    if rel.attention:
        span = rel.attention.span
        for entity, weights in (rel.head, rel.attention.head), (rel.tail, rel.attention.tail):
            words = zip(span, weights.tolist(), (weights / weights.max()).tolist(), strict=True)
            shown = [
                (token.text, token.whitespace_, weight, share) for token, weight, share in words
            ]
            view["attention"].append({"entity": entity.text, "words": shown})
    return view


def _doc_view(doc: Doc) -> View:
    relations = get_relations(doc)
    related = (span for rel in relations for span in (rel.head, rel.tail))
    entities = {(span.start, span.end, span.label_) for span in (*doc.ents, *related)}
    passages = [(span, [], []) for span in _passages(doc, relations, entities)]  # type: ignore[var-annotated]
    passage_of = [passage for passage in passages for _ in range(len(passage[0]))]
    for entity in sorted(entities):
        passage_of[entity[0]][1].append(entity)
    for rel in relations:
        passage_of[rel.head.start][2].append(rel)
    return {"id": doc.user_data.get(ID_KEY), "passages": [_passage_view(*p) for p in passages]}


def _passages(
    doc: Doc, relations: list[Relation], entities: set[tuple[int, int, str]]
) -> Iterator[Span]:
    """Sentences, joined where an entity or a relation crosses from one to the next."""
    extents = [(min(r.head.start, r.tail.start), max(r.head.end, r.tail.end)) for r in relations]
    extents += [(start, end) for start, end, _ in entities]
    inside = {i for start, end in extents for i in range(start + 1, end)}
    starts = [t.i for t in doc if t.i == 0 or (t.is_sent_start and t.i not in inside)]
    return (doc[start:end] for start, end in pairwise([*starts, len(doc)]))


def _passage_view(
    span: Span, entities: list[tuple[int, int, str]], relations: list[Relation]
) -> View:
    cuts = sorted({span.start, span.end, *(edge for entity in entities for edge in entity[:2])})
    line = {cut: 1 + 2 * number for number, cut in enumerate(cuts)}
    marked = {i for start, end, _ in entities for i in range(start, end)}

    def middle(entity: Span) -> int:
        return (line[entity.start] + line[entity.end]) // 2

    ends = [(middle(rel.head), middle(rel.tail)) for rel in relations]
    arrows = [(min(pair), max(*pair, min(pair) + 1)) for pair in ends]
    bars = [(line[start], line[end]) for start, end, _ in entities]
    heights, depths = _levels(arrows), _levels(bars)
    return {
        "direction": _direction(span.text),
        "columns": line[span.end] - 1,
        "rows": max(heights, default=0),
        "pieces": [(line[a], span.doc[a:b].text, a in marked) for a, b in pairwise(cuts)],
        "entities": [
            (*bar, depth, e[2]) for bar, depth, e in zip(bars, depths, entities, strict=True)
        ],
        "relations": [
            relation_view(rel) | {"arrow": arrow, "height": height, "forward": head <= tail}
            for rel, arrow, height, (head, tail) in zip(
                relations, arrows, heights, ends, strict=True
            )
        ],
    }


def _levels(extents: list[tuple[int, int]]) -> list[int]:
    """Stack extents from level 1, short ones first, so that no two on a level overlap."""
    levels = [0] * len(extents)
    taken = [0] * max((end for _, end in extents), default=0)
    for number in sorted(range(len(extents)), key=lambda n: extents[n][1] - extents[n][0]):
        start, end = extents[number]
        levels[number] = 1 + max(taken[start:end])
        taken[start:end] = [levels[number]] * (end - start)
    return levels


def _direction(text: str) -> str:
    kinds = [unicodedata.bidirectional(character) for character in text]
    return "rtl" if kinds.count("R") + kinds.count("AL") > kinds.count("L") else "ltr"
