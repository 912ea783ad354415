"""Prodigy's `rel.manual` output."""

from typing import Any

from ..errors import InputError
from .reader import Source
from .record import Entity, Record, label_of, look_up
from .spans import add_spans


def read_prodigy(item: dict[str, Any], source: Source) -> Record | None:
    answer = item.get("answer", "accept").strip().lower()
    if answer in ("reject", "ignore"):
        source.note(f"records with the answer {answer!r} were left out")
        return None
    if answer != "accept":
        raise InputError(f"the answer must be accept, reject or ignore, got {answer!r}")
    relations = item.get("relations")
    record = Record(
        item["text"],
        id=item.get("id"),
        complete=bool(relations) or (relations is not None and "answer" in item),
        annotator=str(item.get("_annotator_id") or item.get("_session_id") or ""),
    )
    # A relation holds copies of its spans, which go stale when a span is edited. Only a copy that
    # matches no span is an entity of its own: a token that was linked without being marked.
    spans = list(item.get("spans") or [])
    by_extent = {_extent(span): i for i, span in enumerate(spans)}
    by_last_token = {span["token_end"]: i for i, span in enumerate(spans) if "token_end" in span}
    marked = len(spans)
    for relation in relations or []:
        for role in "head", "child":
            if (copy := relation.get(f"{role}_span")) and _extent(copy) not in by_extent:
                by_extent[_extent(copy)] = by_last_token.get(relation.get(role), len(spans))
                spans += [copy] * (by_extent[_extent(copy)] >= marked)
    entities = add_spans(record, source, [_without_kind(span) for span in spans])

    def find(relation: dict[str, Any], role: str) -> Entity | None:
        copy = relation.get(f"{role}_span")
        return entities[
            by_extent[_extent(copy)] if copy else look_up(by_last_token, relation[role])
        ]

    for relation in relations or []:
        with source.part(record):
            record.link(find(relation, "head"), label_of(relation), find(relation, "child"))
    return record


def _extent(span: dict[str, Any]) -> tuple[Any, Any]:
    return span.get("start"), span.get("end")


def _without_kind(span: dict[str, Any]) -> dict[str, Any]:
    """Prodigy writes `"type": "span"`, which is not the type of the entity."""
    return {"label": None} | span if span.get("type") == "span" else span
