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
_START_KEYS = "start", "start_offset", "start_char", "start_pos"


def given_entities(fields: dict[str, Any], text: str, path: Path) -> list[Entity] | None:
    """None for a record that lists no offsets, so that the pipeline finds its entities."""
    if str(fields.get("answer")).lower() in ("reject", "ignore"):
        return None  # Prodigy's mark of spans that are wrong, or were not looked at
    for name in FIELDS:
        items = fields.get(name)
        is_label = name.startswith("label")
        if isinstance(items, list) and (items or not is_label):
            if any(map(_has_offsets, items)) or not items:
                return _read(items, text, is_label)
            if not is_label:
                message = f"{path}: {name!r} holds no start and end offsets, so it is not used."
                warnings.warn(message, stacklevel=1)
    return None


def _has_offsets(item: Any) -> bool:
    if isinstance(item, list):
        return len(item) in (3, 4) and type(item[0]) is int and isinstance(item[-1], str)
    return isinstance(item, dict) and any(key in item for key in _START_KEYS)


def _read(items: list[Any], text: str, is_label: bool) -> list[Entity]:
    """doccano counts characters in a way of its own, so its layouts go to its reader."""
    first = items[0] if items else {}
    is_doccano = is_label or (
        "start_offset" in first if isinstance(first, dict) else len(first) == 4
    )
    source = Source(Path())
    record = (read_doccano if is_doccano else read_native)(
        {"text": text, "entities": items}, source
    )
    if record.faults:
        raise InputError(record.faults[0].removeprefix(f"{source.where()}: "))
    return record.entities
