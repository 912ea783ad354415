"""What a Relation is, and how a Doc stores it."""

from .annotation import (
    Coverage,
    get_annotation,
    get_attention,
    get_coverage,
    get_relations,
    move_relations,
    set_relations,
)
from .names import E2_FIRST_KEY, ID_KEY, SPANS_KEY, UNTYPED, means_no_relation
from .record import clear
from .relation import Attention, Offsets, Relation, offsets

__all__ = [
    "E2_FIRST_KEY",
    "ID_KEY",
    "SPANS_KEY",
    "UNTYPED",
    "Attention",
    "Coverage",
    "Offsets",
    "Relation",
    "clear",
    "get_annotation",
    "get_attention",
    "get_coverage",
    "get_relations",
    "means_no_relation",
    "move_relations",
    "offsets",
    "set_relations",
]
