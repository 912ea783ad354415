"""doccano's JSONL (relation) export."""

from typing import Any

from .counting import by_word_edges
from .reader import Source
from .record import Entity, Record, look_up, remember


def read_doccano(item: dict[str, Any], source: Source) -> Record:
    record = Record(item["text"], id=item.get("id"), complete="relations" in item)
    extents = [(span["start_offset"], span["end_offset"]) for span in item["entities"]]
    count = by_word_edges(record.text, extents)
    entities: dict[Any, Entity | None] = {}
    for span, (start, end) in zip(item["entities"], extents, strict=True):
        remember(entities, span["id"], record.add_entity(count(start), count(end), span["label"]))
    for relation in item.get("relations", []):
        head, tail = look_up(entities, relation["from_id"]), look_up(entities, relation["to_id"])
        record.link(head, relation["type"], tail)
    return record
