"""What a component has learnt of its corpus: labels, entity types, and which go together."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from ..models.tokens import Tokens
from ..relations import UNTYPED
from ..relations.names import nearest_type, same_type

Signature = tuple[str, str, str]
"""Head type, label, tail type."""


@dataclass(frozen=True)
class Scheme:
    """Class 0 is no relation. Label `i` has class `1 + 2i` if its head comes first in the text, and
    `2 + 2i` if its tail does. A symmetric label uses only the former. Type 0 is any unknown type.
    """

    labels: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    signatures: frozenset[Signature] = field(default_factory=frozenset)
    symmetric: frozenset[str] = field(default_factory=frozenset)
    multi_label: bool = False
    aliases: Mapping[str, str] = field(default_factory=dict)
    """for a corpus's name of an entity type, the one of `types` that it stands for"""
    mentions: bool = False
    """whether pronouns and missed names were among the candidates"""
    hides: frozenset[tuple[str, str]] = field(default_factory=frozenset)
    """Where a pair has the first of two labels, it does not get the second, which says less. A
    label that hides itself holds in one direction only."""

    @property
    def sizes(self) -> dict[str, int]:
        return {"types": 1 + len(self.types), "classes": 1 + 2 * len(self.labels)}

    @property
    def unused_labels(self) -> set[str]:
        """Those that no training data has had, such as the ones from `add_label`."""
        return set(self.labels).difference(label for _, label, _ in self.signatures)

    def extended(
        self,
        *,
        labels: Iterable[str] = (),
        types: Iterable[str] = (),
        signatures: Iterable[Signature] = (),
        symmetric: Iterable[str] = (),
        multi_label: bool = False,
        aliases: Mapping[str, str] = {},
    ) -> "Scheme":
        """A scheme that knows these too, with nothing renumbered; itself if none is new."""
        scheme = replace(
            self,
            labels=(*self.labels, *sorted(set(labels).difference(self.labels))),
            types=(*self.types, *sorted(set(types).difference(self.types))),
            signatures=self.signatures.union(signatures),
            symmetric=self.symmetric.union(symmetric),
            multi_label=self.multi_label or multi_label,
            aliases={**aliases, **self.aliases},
        )
        return self if scheme == self else scheme

    def class_of(self, label: str, *, head_first: bool) -> int:
        return 1 + 2 * self.labels.index(label) + (not head_first and label not in self.symmetric)

    def spellings(self, names: Iterable[str]) -> dict[str, str]:
        """For each type of some training data, the known one that it is a name of, or itself."""
        known, spellings = [*self.types, *self.aliases], {}
        for name in sorted(set(names)):
            found = same_type(name, known) or name
            spellings[name] = self.aliases.get(found, found)
            known.append(found)
        return spellings

    def type_row(self, name: str) -> int:
        """The number of the known type that best stands for this one, or 0 if none does."""
        if self.types == (UNTYPED,):  # a corpus without types stands for entities of every type
            return 1
        found = nearest_type(name or UNTYPED, [*self.types, *self.aliases])
        return 0 if found is None else 1 + self.types.index(self.aliases.get(found, found))

    def type_rows(self, ids: np.ndarray, tokens: Tokens) -> np.ndarray:
        """`type_row` for each of these string ids of a batch."""
        rows, keys = self._type_rows, ids.view(np.uint64).tolist()
        for key in set(keys).difference(rows):
            rows[key] = self.type_row(tokens[0].vocab.strings[key])
        return np.array([rows[key] for key in keys], np.int64)

    def head_first_classes(self, labels: Iterable[str]) -> np.ndarray:
        known = set(labels).intersection(self.labels)
        return np.array([self.class_of(label, head_first=True) for label in known], np.int64)

    @cached_property
    def hidden_classes(self) -> np.ndarray:
        """(n, 2) `hides` as classes, in any two directions."""
        classes = {
            (self.class_of(one, head_first=a), self.class_of(other, head_first=b))
            for one, other in self.hides
            for a, b in product((True, False), repeat=2)
        }
        return np.array(sorted((a, b) for a, b in classes if a != b), np.int64).reshape(-1, 2)

    @cached_property
    def seen(self) -> np.ndarray:
        """(types, types, classes): which classes the corpus has for a first and a second type."""
        seen = np.zeros_like(self.possible)
        seen[..., 0] = True
        for head_type, label, tail_type in self.signatures:
            head, tail = 1 + self.types.index(head_type), 1 + self.types.index(tail_type)
            seen[head, tail, self.class_of(label, head_first=True)] = True
            seen[tail, head, self.class_of(label, head_first=False)] = True
        return seen

    @cached_property
    def possible(self) -> np.ndarray:
        """As `seen`, with any label between any types."""
        sizes = self.sizes
        possible = np.ones((sizes["types"], sizes["types"], sizes["classes"]), bool)
        for label in self.symmetric.intersection(self.labels):
            possible[..., self.class_of(label, head_first=True) + 1] = False
        return possible

    @cached_property
    def _type_rows(self) -> dict[int, int]:
        """What `type_rows` has looked up so far."""
        return {}

    def to_json(self) -> dict[str, Any]:
        return {
            "labels": list(self.labels),
            "types": list(self.types),
            "signatures": sorted(map(list, self.signatures)),
            "symmetric": sorted(self.symmetric),
            "multi_label": self.multi_label,
            "aliases": dict(self.aliases),
            "mentions": self.mentions,
            "hides": sorted(map(list, self.hides)),
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Scheme":
        return cls(
            tuple(data["labels"]),
            tuple(data["types"]),
            frozenset(map(tuple, data["signatures"])),
            frozenset(data["symmetric"]),
            data["multi_label"],
            data.get("aliases", {}),
            data.get("mentions", False),
            frozenset(map(tuple, data.get("hides", ()))),
        )
