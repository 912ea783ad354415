"""What a label means: its direction, the name of a class number, "no relation", and letter case."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..relations import means_no_relation
from .record import NO_RELATION, Link, Notes, Record, commonest_spellings
from .source import located, read_text

_DIRECTION = re.compile(r"\(\s*e([12])\s*,\s*e([12])\s*\)\s*$", re.IGNORECASE)
_NUMBER = re.compile(r"(-?\d{1,9})(?:\.0+)?")


def directed[T](e1: T, label: Any, e2: T) -> tuple[T, Any, T]:
    """Move a direction such as `(e2,e1)` out of the label, into head and tail."""
    if not isinstance(label, str):
        return e1, label, e2
    match = _DIRECTION.search(label)
    if match and match[1] != match[2]:
        label = label[: match.start()].strip()
        return (e1, label, e2) if match[1] == "1" else (e2, label, e1)
    if re.search(r"\(\s*e[12]", label, re.IGNORECASE):
        raise InputError(f"the label {label!r} needs (e1,e2) or (e2,e1) at its end")
    return e1, label, e2


def looks_like_label(text: str) -> bool:
    return bool(_DIRECTION.search(text)) or means_no_relation(text)


def read_class_names(value: str, encoding: str = "utf-8") -> dict[int, str]:
    """From a file's name, or from names with commas between them."""
    with located("--class-names"):
        if os.path.isfile(value):
            pairs = _numbered(read_text(Path(value), encoding=encoding).strip())
        elif "," in value:
            pairs = list(enumerate(re.split(r",(?!\s*e[12]\s*\))", value, flags=re.IGNORECASE)))
        else:
            raise InputError(f"{value!r} is neither a file nor a list of labels with commas")
        names = {int(number): name.strip() for number, name in pairs}
        if len(names) < len(pairs) or not all(directed(0, name, 1)[1] for name in names.values()):
            raise InputError("each class number needs one name, and it cannot be empty")
    return names


def _numbered(text: str) -> list[tuple[Any, Any]]:
    """JSON, or a name on each line. Names count from 0, unless each stands beside its number."""
    if text.startswith("["):
        return list(enumerate(json.loads(text)))
    if text.startswith("{"):
        pairs = json.loads(text).items()
        return [(a, b) if _NUMBER.fullmatch(a) else (b, a) for a, b in pairs]
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    for pattern in r"(?P<number>\d+)[\s,;:]+(?P<name>.+)", r"(?P<name>.+?)[\s,;]+(?P<number>\d+)":
        matches = [match for line in lines if (match := re.fullmatch(pattern, line))]
        if len(matches) == len(lines):
            return [(match["number"], match["name"]) for match in matches]
    return list(enumerate(lines))


def name_classes(records: Sequence[Record], names: Mapping[int, str] | None) -> None:
    """A number that has no name damages its record. Without names, numbers alone are refused."""
    labels = {link.label for record in records for link in record.links}
    numbers = {label: int(match[1]) for label in labels if (match := _NUMBER.fullmatch(label))}
    if names is None:
        if numbers and all(label in numbers or means_no_relation(label) for label in labels):
            shown = ", ".join(map(str, sorted(set(numbers.values()))[:5]))
            raise InputError(
                f"The labels are class numbers ({shown}, ...), which hide the direction and which "
                "class is no relation. Name them in order from 0, with --class-names "
                "no_relation,works_for or with --class-names FILE, which has a name on each line."
            )
        return
    if labels and not numbers:
        raise InputError("--class-names was given, but no label is a class number.")
    for record in records:
        links, record.links = record.links, []
        for head, label, tail in links:
            if label not in numbers:
                record.link(head, label, tail)
            elif numbers[label] in names:
                record.link(*directed(head, names[numbers[label]], tail))
            else:
                record.faults.append(f"{record.where}: --class-names has no name for class {label}")


def name_negatives(records: Sequence[Record], others: Sequence[str]) -> None:
    """Give one name to every label that means no relation: the usual ones, and `others`."""
    labels = {link.label for record in records for link in record.links}
    negatives = set(filter(means_no_relation, labels))
    for other in others:
        found = {label for label in labels if _bare(label) == _bare(other)}
        if not found and not means_no_relation(other):
            known = ", ".join(sorted(labels)[:50]) or "none"
            raise InputError(f"--no-relation: no label is {other!r}. The labels are: {known}.")
        negatives |= found
    for record in records:
        record.links = [
            link._replace(label=NO_RELATION) if link.label in negatives else link
            for link in record.links
        ]


def _bare(label: str) -> str:
    return "".join(filter(str.isalnum, label)).casefold() or label.strip()


def unify_case(records: Sequence[Record], notes: Notes) -> None:
    types = commonest_spellings((e.type for record in records for e in record.entities), notes)
    labels = commonest_spellings((link.label for record in records for link in record.links), notes)
    by_case = {name.casefold(): chosen for name, chosen in labels.items()}
    for record in (record for record in records if record.labels):
        record.labels = [by_case.get(n.strip().casefold(), n.strip()) for n in record.labels or ()]
    if all(name == chosen for name, chosen in (*types.items(), *labels.items())):
        return
    for record in records:
        record.retype(
            {entity: entity._replace(type=types[entity.type]) for entity in record.entities}
        )
        record.links = [Link(head, labels[label], tail) for head, label, tail in record.links]
