"""Errors and warnings for the settings and data that would otherwise fail in silence."""

import warnings
from collections.abc import Collection, Iterable

import numpy as np
from spacy.strings import StringStore

from ..errors import InputError
from ..models.batches import Batch, Scores
from ..relations import UNTYPED
from ..relations.names import is_of_type, is_usual_type
from .scheme import Scheme

NO_NEGATIVES = (
    "Every annotated pair of the training data has a relation, so the model will learn to relate "
    "all pairs. Add pairs without one, with the label no_relation."
)


class Notices:
    """Gives each of a component's warnings once."""

    def __init__(self) -> None:
        self._given: set[str] = set()

    def warn(self, messages: Iterable[str]) -> None:
        for message in messages:
            if message not in self._given:
                self._given.add(message)
                warnings.warn(message, stacklevel=1)


def require_labels(setting: str, names: Iterable[str], labels: Collection[str]) -> None:
    if unknown := sorted(set(names).difference(labels)):
        raise InputError(
            f"`{setting}` names {', '.join(map(repr, unknown))}, but the labels are "
            f"{', '.join(sorted(labels))}."
        )


def require_contract(scores: Scores, batch: Batch, classes: int) -> None:
    pairs, logits = len(batch.candidates.pairs), scores.logits
    shape, dtype = getattr(logits, "shape", None), getattr(logits, "dtype", None)
    if shape not in ((pairs, classes), (batch.passes * pairs, classes)) or dtype != np.float32:
        raise InputError(
            f"The relation model must give float32 logits of the shape {(pairs, classes)}, and "
            f"gave a {type(logits).__name__} of {dtype} and the shape {shape}."
        )


def unknown_types(names: Iterable[str], scheme: Scheme, *, related: bool) -> Iterable[str]:
    """`related` says whether an entity of an unknown type can still be in a relation."""
    outcome = "is read without its type" if related else "gets no relation"
    for name in names:
        yield (
            f"An entity of the type {name or UNTYPED!r} {outcome}: the relation model knows only "
            f"the entity types {', '.join(scheme.types)}. Rename the type, or train on it."
        )


def unused_type_pairs(
    type_pairs: Iterable[list[str]], scheme: Scheme, allowed: np.ndarray, strings: StringStore
) -> Iterable[str]:
    """`allowed` is (types, types, classes): which classes each two types may have."""

    def rows(kind: str) -> list[int]:
        if scheme.types == (UNTYPED,):  # any type will do, if it exists
            return [1] * (kind in strings or is_usual_type(kind))
        narrower = [name for name in scheme.types if is_of_type(name, kind)]
        return [row for row in map(scheme.type_row, [kind, *narrower]) if row or kind in strings]

    for one, other in type_pairs:
        if not allowed[np.ix_(rows(one), rows(other))][..., 1:].any():
            yield (
                f"The candidates' type_pairs has {[one, other]}, and no label of the model joins "
                f"those. It knows the entity types {', '.join(scheme.types)}."
            )


def unlearnt_labels(gold: Iterable[str], labels: Collection[str]) -> Iterable[str]:
    if missing := sorted(set(gold).difference(labels)):
        yield (
            f"The training data lacks these labels, so each of their relations counts as a miss: "
            f"{', '.join(missing)}."
        )
