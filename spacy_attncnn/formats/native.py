"""This package's own JSONL."""

from typing import Any

from ..errors import InputError
from .counting import by_quotes
from .reader import Source
from .record import Record, look_up


def read_native(item: dict[str, Any], source: Source) -> Record:
    complete = item.get("complete", item.get("relations") is not None)
    if not isinstance(complete, bool):
        raise InputError(f"'complete' must be true or false, got {complete!r}")
    record = Record(item["text"], id=item.get("id"), complete=complete)
    spans = item["entities"]
    count = by_quotes(record.text, [(s["start"], s["end"], s.get("text")) for s in spans])
    entities = [
        record.add_entity(count(s["start"]), count(s["end"]), s.get("label")) for s in spans
    ]
    for relation in item.get("relations") or []:
        head, tail = look_up(entities, relation["head"]), look_up(entities, relation["tail"])
        record.link(head, relation["label"], tail)
    return record
