"""The entities that an input record brings, read and checked as `convert` does it."""

import warnings
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..formats.doccano import read_doccano
from ..formats.native import read_native
from ..formats.reader import Source
from ..formats.record import Entity

FIELDS = "entities", "spans", "label", "labels"
"""Ours and doccano's; Prodigy's; and those of doccano's export without relations."""


def given_entities(fields: dict[str, Any], text: str, path: Path) -> list[Entity] | None:
    """None for a record that lists no offsets, so that the pipeline finds its entities."""
    if str(fields.get("answer")).lower() in ("reject", "ignore"):
        return None  # Prodigy's mark of spans that are wrong, or were not looked at
    for name in FIELDS:
        items = fields.get(name)
        is_label = name.startswith("label")
        if isinstance(items, list) and (items or not is_label):
            if any(map(_has_offsets, items)) or not items:
                return _read(items, text, path)
            if not is_label:
                message = f"{path}: {name!r} holds no start and end offsets, so it is not used."
                warnings.warn(message, stacklevel=1)
    return None


def _has_offsets(item: Any) -> bool:
    if isinstance(item, list):
        return len(item) == 3 and type(item[0]) is int and isinstance(item[2], str)
    return isinstance(item, dict) and ("start" in item or "start_offset" in item)


def _read(items: list[Any], text: str, path: Path) -> list[Entity]:
    spans = [
        dict(zip(("start_offset", "end_offset", "label"), item, strict=True))
        if isinstance(item, list)
        else item
        for item in items
    ]
    read = read_doccano if any("start_offset" in span for span in spans) else read_native
    numbered = [span | {"id": number} for number, span in enumerate(spans)]
    record = read({"text": text, "entities": numbered}, Source(path))
    if record.faults:
        raise InputError(record.faults[0].removeprefix(f"{path}: "))
    return record.entities
