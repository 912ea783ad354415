"""Read labelled questions: SimpleQuestions, WebQuestions, and a user's CSV or JSONL."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from ..errors import InputError, OnError, UnreadError, fail
from ..extraction.cleaning import Cleaned
from ..formats.record import Notes, commonest_spellings
from ..formats.source import (
    column_name,
    each_record,
    fault_in,
    first_of,
    raw_lines,
    read_csv,
    read_json,
    suffix_of,
)

MAX_QUESTION = 1_000_000
"""Characters, which is spaCy's limit."""
TEXT_FIELDS = "question", "text"
LABEL_FIELDS = "labels", "label", "relations", "relation"
PATHS_FOLDER = "d-freebase-rp"
_SIMPLE = re.compile(r"Q\d+\s+([PR]\d+)\s+Q\d+\s+([^\t]+)(?:\t.*)?", re.IGNORECASE)


class Question(NamedTuple):
    text: str
    labels: frozenset[str]


def read_labelled(
    path: Path, encoding: str = "utf-8", on_error: OnError = fail
) -> Iterator[Question]:
    """A bad record goes to `on_error`, and the others are read."""
    lines = (
        (n, line.strip()) for n, line in enumerate(raw_lines(path, encoding), 1) if line.strip()
    )
    first = list(islice(lines, 2))
    if any(_SIMPLE.fullmatch(line) for _, line in first):
        return each_record(path, chain(first, lines), partial(_read_simple, encoding), on_error)
    if first and (suffix_of(path) in (".csv", ".tsv") or not any(s[0] in "[{" for _, s in first)):
        rows = read_csv(path, [TEXT_FIELDS, LABEL_FIELDS], encoding=encoding)
    else:
        rows = read_json(path, encoding=encoding)
    paths = cache(partial(_relation_paths, path, encoding))
    return each_record(path, rows, partial(_read_row, paths), on_error)


def read_all(
    paths: Iterable[Path], notes: Notes, encoding: str = "utf-8", on_error: OnError = fail
) -> list[Question]:
    questions = [question for path in paths for question in read_labelled(path, encoding, on_error)]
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
        doc = nlp.make_doc(text)
        doc.cats = dict.fromkeys(labels, 0.0) | dict.fromkeys(kept, 1.0)
        yield doc


def _read_simple(encoding: str, line: str) -> Question:
    if fault := fault_in(line, MAX_QUESTION, encoding):
        raise fault
    if not (match := _SIMPLE.fullmatch(line)):
        raise InputError("expected subject, property, object, question")
    return _question(match[2], [match[1].upper()])


def _read_row(paths: Callable[[], dict[str, list[str]]], row: Any) -> Question:
    if "qText" in row:
        return _question(row["qText"], paths()[row["qId"]])
    row = {column_name(key): value for key, value in row.items()}
    labels = first_of(row, LABEL_FIELDS)
    names = re.split("[|;,]", labels) if isinstance(labels, str) else labels
    return _question(first_of(row, TEXT_FIELDS), names)


def _question(text: str, names: Iterable[str]) -> Question:
    if not isinstance(text, str) or not text.strip():
        raise InputError(f"expected a question, got {repr(text)[:60]}")
    labels = frozenset(filter(None, map(str.strip, names)))
    if fault := fault_in("".join([text, *labels]), MAX_QUESTION):
        raise fault
    return Question(Cleaned(text).text, labels)


def _relation_paths(questions: Path, encoding: str) -> dict[str, list[str]]:
    path = questions.resolve().parent.parent / PATHS_FOLDER / questions.name
    if not path.is_file():
        raise UnreadError(f"WebQuestions needs its relation paths in {path}")

    def read(item: Any) -> tuple[str, list[str]]:
        return item["qId"], ["+".join(steps) for steps, _ in item["relPaths"]]

    # A question whose paths are broken is reported when they are looked up.
    return dict(each_record(path, read_json(path, encoding=encoding), read, lambda error: None))
