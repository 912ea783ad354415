"""Entities and relations as JSON formats list them."""

from collections.abc import Callable, Sequence
from typing import Any

from ..errors import InputError
from .counting import best_counting, check_quote
from .reader import Source
from .record import Entity, Record, label_of, look_up, type_of
from .source import first_of

_HEAD_KEYS = "head", "source", "from", "subject", "from_id"
_TAIL_KEYS = "tail", "child", "target", "to", "object", "to_id"


def add_each(
    record: Record, source: Source, spans: Sequence[Any], add: Callable[[Any], Entity | None]
) -> list[Entity | None]:
    """What `add` gives for each span, or None for a span that is broken."""
    entities: list[Entity | None] = []
    for span in spans:
        entities.append(None)
        with source.part(record):
            entities[-1] = add(span)
    return entities


def add_spans(record: Record, source: Source, spans: Sequence[dict]) -> list[Entity | None]:
    """Add spans with a `start` and an `end` in characters, and perhaps a type and a `text`."""
    numbered = [s for s in spans if type(s.get("start")) is type(s.get("end")) is int]
    count = best_counting(record.text, [(s["start"], s["end"], s.get("text")) for s in numbered])
    record.unquoted = all(span.get("text") is None for span in spans)

    def add(span: dict[str, Any]) -> Entity | None:
        start, end = span["start"], span["end"]
        if type(start) is type(end) is int:
            start, end = count(start), count(end)
            check_quote(record.text, start, end, span.get("text"))
        return record.add_entity(start, end, type_of(span))

    return add_each(record, source, spans, add)


def add_relations(
    record: Record,
    source: Source,
    relations: Sequence[dict],
    spans: Sequence[dict],
    entities: list[Entity | None],
) -> None:
    """Add relations whose ends are the ids of `spans`, or their positions."""
    ids = [str(span["id"]) if span.get("id") is not None else None for span in spans]
    by_id = dict(zip(ids, entities, strict=True))
    shared = {id for id, entity in zip(ids, entities, strict=True) if by_id[id] != entity}
    by_id.pop(None, None)
    ends = [r[key] for r in relations for key in (*_HEAD_KEYS, *_TAIL_KEYS) if key in r]
    use_ids = any(str(end) in by_id or (by_id and isinstance(end, str)) for end in ends)

    def find(end: Any) -> Entity | None:
        if not use_ids:
            return look_up(entities, end)
        if str(end) in shared:
            raise InputError(f"two entities have the id {end!r}")
        if str(end) not in by_id:
            raise InputError(
                f"a relation refers to entity {end!r}, and no entity has that id. If relations "
                "give positions in the list of entities, remove the entities' ids"
            )
        return by_id[str(end)]

    for relation in relations:
        with source.part(record):
            head, tail = (find(first_of(relation, keys)) for keys in (_HEAD_KEYS, _TAIL_KEYS))
            record.link(head, label_of(relation), tail)
