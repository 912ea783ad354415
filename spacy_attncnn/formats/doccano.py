"""doccano's JSONL (relation) export. It has a file for each member, and each has all the texts."""

from typing import Any

from .counting import by_word_edges
from .reader import Source
from .record import Entity, Record, label_of, look_up, remember, type_of

_LISTED = "id", "start_offset", "end_offset", "label"
"""The fields of an entity that is written as a list."""


def read_doccano(item: dict[str, Any], source: Source) -> Record:
    relations = item.get("relations")
    record = Record(item["text"], id=item.get("id"), complete=relations is not None, annotator="")
    record.unquoted = True
    spans = [
        dict(zip(reversed(_LISTED), reversed(span), strict=False)) if type(span) is list else span
        for span in item["entities"]
    ]
    count = by_word_edges(record.text, [(s["start_offset"], s["end_offset"]) for s in spans])
    entities: dict[Any, Entity | None] = {}
    for span in spans:
        entity = None
        with source.part(record):
            start, end = count(span["start_offset"]), count(span["end_offset"])
            entity = record.add_entity(start, end, type_of(span))
        if "id" in span:
            remember(entities, span["id"], entity)
    for relation in relations or []:
        with source.part(record):
            head, tail = (look_up(entities, relation[key]) for key in ("from_id", "to_id"))
            record.link(head, label_of(relation), tail)
    return record
