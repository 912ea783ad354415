"""UBIAI's JSON export. Its `tokens` are the entities."""

from collections import defaultdict
from typing import Any

from ..errors import InputError
from .quotes import Quotes, offset
from .reader import Source
from .record import Entity, Record, look_up


def read_ubiai(item: dict[str, Any], source: Source) -> Record:
    """A relation runs from `head` to `child`, and each is the `token_start` of an entity."""
    relations = item.get("relations")
    record = Record(item["document"], id=item.get("documentName"), complete=relations is not None)
    quotes = Quotes(record.text)
    starting: dict[Any, set[Entity | None]] = defaultdict(set)
    for span in sorted(item["tokens"], key=lambda span: span.get("text") is None):
        with source.part(record):
            extent = quotes.find(offset(span["start"]), offset(span["end"]), span.get("text"))
            entity = record.add_entity(*extent, span["entityLabel"])
            starting[span.get("token_start")].add(entity)

    def argument(token: Any) -> Entity | None:
        entity, *others = look_up(starting, token)
        if others:
            raise InputError(f"a relation refers to token {token}, where several entities start")
        return entity

    for link in relations or []:
        with source.part(record):
            record.link(argument(link["head"]), link["relationLabel"], argument(link["child"]))
    return record
