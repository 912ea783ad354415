"""Prodigy's `rel.manual` output."""

from typing import Any

from ..errors import InputError
from .counting import by_quotes
from .reader import Source
from .record import Entity, Record, look_up


def read_prodigy(item: dict[str, Any], source: Source) -> Record | None:
    answer = item.get("answer", "accept").strip().lower()
    if answer in ("reject", "ignore"):
        source.note(f"records with the answer {answer!r} were left out")
        return None
    if answer != "accept":
        raise InputError(f"the answer must be accept, reject or ignore, got {answer!r}")
    record = Record(item["text"], id=item.get("id"), complete=item.get("relations") is not None)
    spans = item.get("spans") or []
    count = by_quotes(record.text, [(s["start"], s["end"], s.get("text")) for s in spans])
    by_extent: dict[tuple[int, int], Entity] = {}

    def add(span: dict[str, Any]) -> Entity:
        start, end = span["start"], span["end"]
        if span.get("label") or (start, end) not in by_extent:
            by_extent[start, end] = record.add_entity(count(start), count(end), span.get("label"))
        return by_extent[start, end]

    by_last_token = {span.get("token_end"): add(span) for span in spans}
    for relation in item.get("relations") or []:
        head, tail = (
            add(span)
            if (span := relation.get(f"{role}_span"))
            else look_up(by_last_token, relation[role])
            for role in ("head", "child")
        )
        record.link(head, relation["label"], tail)
    return record
