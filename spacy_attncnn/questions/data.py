"""Read labelled questions: SimpleQuestions, WebQuestions, and a user's CSV or JSONL."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from ..errors import InputError
from ..formats.record import Notes, commonest_spellings
from ..formats.source import (
    column_name,
    filled_lines,
    first_of,
    located,
    place,
    read_csv,
    read_json,
)

TEXT_FIELDS = "question", "text"
LABEL_FIELDS = "labels", "label", "relations", "relation"
PATHS_FOLDER = "d-freebase-rp"
_SIMPLE = re.compile(r"Q\d+\s+([PR]\d+)\s+Q\d+\s+([^\t]+)(?:\t.*)?", re.IGNORECASE)


class Question(NamedTuple):
    text: str
    labels: frozenset[str]


def read_labelled(path: Path) -> Iterator[Question]:
    _, first = next(filled_lines(path), (0, "{"))
    if _SIMPLE.fullmatch(first):
        return _read_simple(path)
    if path.suffix.lower() in (".csv", ".tsv") or first[0] not in "[{":
        return _read_rows(path, read_csv(path, [TEXT_FIELDS, LABEL_FIELDS]))
    return _read_rows(path, read_json(path))


def read_all(paths: Iterable[Path], notes: Notes) -> list[Question]:
    questions = [question for path in paths for question in read_labelled(path)]
    names = commonest_spellings((name for q in questions for name in sorted(q.labels)), notes)
    return [Question(text, frozenset(map(names.__getitem__, own))) for text, own in questions]


def common_labels(questions: Iterable[Question], least: int) -> list[str]:
    counts = Counter(label for question in questions for label in question.labels)
    return sorted(label for label, count in counts.items() if count >= least)


def to_docs(
    questions: Iterable[Question], labels: Collection[str], nlp: Language, notes: Notes
) -> Iterator[Doc]:
    for text, own in questions:
        kept = own.intersection(labels)
        notes["uses of a label that is not kept were left out"] += len(own - kept)
        if not kept:
            notes["questions with no kept label were left out"] += 1
            continue
        if len(text) > nlp.max_length:
            raise InputError(f"A question is over {nlp.max_length:,} characters: {text[:60]!r}")
        doc = nlp.make_doc(text)
        doc.cats = dict.fromkeys(labels, 0.0) | dict.fromkeys(kept, 1.0)
        yield doc


def _read_simple(path: Path) -> Iterator[Question]:
    for number, line in filled_lines(path):
        match = _SIMPLE.fullmatch(line)
        if not match:
            raise InputError(f"{place(path, number)}: expected subject, property, object, question")
        yield Question(" ".join(match[2].split()), frozenset([match[1].upper()]))


def _read_rows(path: Path, rows: Iterable[tuple[int, Any]]) -> Iterator[Question]:
    paths = None
    for number, row in rows:
        with located(place(path, number)):
            if isinstance(row, InputError):
                raise row
            if "qText" in row:
                paths = paths or _relation_paths(path)
                text, labels = row["qText"], paths[row["qId"]]
            else:
                row = {column_name(key): value for key, value in row.items()}
                text, labels = first_of(row, TEXT_FIELDS), first_of(row, LABEL_FIELDS)
            names = re.split("[|;,]", labels) if isinstance(labels, str) else labels
            text.encode()  # JSON can hold half of a surrogate pair, which spaCy cannot
            question = Question(
                " ".join(text.split()), frozenset(filter(None, map(str.strip, names)))
            )
        yield question


def _relation_paths(questions: Path) -> dict[str, list[str]]:
    path = questions.resolve().parent.parent / PATHS_FOLDER / questions.name
    if not path.is_file():
        raise InputError(f"WebQuestions needs its relation paths in {path}")
    items = (item for _, item in read_json(path))
    return {item["qId"]: ["+".join(steps) for steps, _ in item["relPaths"]] for item in items}
