"""This package's own JSONL."""

from typing import Any

from ..errors import InputError
from .reader import Source
from .record import Record
from .spans import add_relations, add_spans

_EDGE_KEYS = {
    f"{edge}_{unit}": edge for edge in ("start", "end") for unit in ("char", "offset", "pos")
}


def read_native(item: dict[str, Any], source: Source) -> Record:
    complete = item.get("complete", item.get("relations") is not None)
    if not isinstance(complete, bool):
        raise InputError(f"'complete' must be true or false, got {complete!r}")
    record = Record(item["text"], id=item.get("id"), complete=complete, deliberate=True)
    record.labels = item.get("annotated_labels")
    if record.labels is not None and not _is_list_of_names(record.labels):
        raise InputError(f"'annotated_labels' must be a list of labels, got {record.labels!r}")
    spans = _spans(item["entities"])
    entities = add_spans(record, source, spans)
    add_relations(record, source, item.get("relations") or [], spans, entities)
    return record


def _is_list_of_names(value: Any) -> bool:
    return bool(value) and isinstance(value, list) and all(isinstance(v, str) and v for v in value)


def _spans(entities: Any) -> list[dict[str, Any]]:
    """Each entity as a dict with `start` and `end`. It may be a list: start, end and type."""
    if not isinstance(entities, list) or not all(isinstance(e, dict | list) for e in entities):
        raise InputError(
            f"'entities' must list objects with a start and an end, got {str(entities)[:60]}"
        )
    return [
        {_EDGE_KEYS.get(key) or key: value for key, value in entity.items()} | entity
        if isinstance(entity, dict)
        else dict(zip(("start", "end", "label"), entity, strict=False))
        for entity in entities
    ]
