"""DyGIE's JSON lines, as in SciERC. Tokens count through the document, and ends are inclusive."""

from itertools import chain
from typing import Any

from .reader import Source
from .record import Entity, Record


def read_dygie(item: dict[str, Any], source: Source) -> Record:
    relations = item.get("relations")
    record = Record.from_tokens(
        item["sentences"], id=item.get("doc_key"), complete=relations is not None, deliberate=True
    )
    entities: dict[tuple[int, int], Entity | None] = {}
    for span in chain.from_iterable(item.get("ner") or []):
        with source.part(record):
            first, last, type = span
            entities.setdefault((first, last), record.add_tokens(first, last + 1, type))

    def argument(first: int, last: int) -> Entity | None:
        if (first, last) not in entities:
            entities[first, last] = record.add_tokens(first, last + 1)
            source.note("arguments are not in `ner`, and so have no type")
        return entities[first, last]

    for relation in chain.from_iterable(relations or []):
        with source.part(record):
            head_first, head_last, tail_first, tail_last, label = relation
            record.link(argument(head_first, head_last), label, argument(tail_first, tail_last))
    source.note("events were left out", sum(map(len, item.get("events") or [])))
    source.note("coreference clusters were left out", len(item.get("clusters") or []))
    return record
