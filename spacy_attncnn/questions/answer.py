"""Answer a question from `extract`'s rows: find its entity, and follow its relation."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.pipeline import TextCategorizer

from ..errors import InputError
from ..extraction.outputs import FORMULA_STARTS
from ..extraction.rows import Row
from ..formats.source import located, place, read_csv, read_json
from ..wikidata import WIKIDATA_IDS

FIELDS = "doc_id", "head", "label", "tail", "score", "sentence"
LEAST_SCORE = 0.2
"""Of the question's relations, the best one and any other that scores this much are looked up."""
_OPPOSITES = {"P26": "P26", "P3373": "P3373", "P131": "P150", "P150": "P131"}


class Answer(NamedTuple):
    text: str
    fact: Row


def categorizer_of(nlp: Language) -> TextCategorizer:
    for _, component in nlp.pipeline:
        if isinstance(component, TextCategorizer):
            return component
    raise InputError("The pipeline has no text categorizer. Train a question preset's config.")


def answer(question: str, cats: Mapping[str, float], facts: Iterable[Row]) -> list[Answer]:
    """Best first. The subject is the longest name among the facts that the question holds."""
    asked = f" {_name(question)} "
    ranked = sorted(cats, key=cats.__getitem__, reverse=True)
    wanted = [label for label in ranked if label == ranked[0] or cats[label] >= LEAST_SCORE]
    subject = ""
    found: list[tuple[int, float, Answer]] = []
    for fact in facts:
        for role, other in ("head", "tail"), ("tail", "head"):
            name = _name(fact[role])
            if name and len(name) >= len(subject) and f" {name} " in asked:
                if len(name) > len(subject):
                    subject, found = name, []
                found += [
                    (rank, -fact["score"], Answer(fact[other], fact))
                    for rank, label in enumerate(wanted)
                    if label in _questions_for(fact["label"], about_head=role == "head")
                ]
    found.sort(key=lambda item: item[:2])
    best: dict[str, Answer] = {}
    for rank, _, candidate in found:
        if rank == found[0][0]:
            best.setdefault(_name(candidate.text), candidate)
    return list(best.values())


def read_facts(path: Path) -> Iterator[Row]:
    suffix = path.suffix.lower()
    rows: Iterable[tuple[int, Any]]
    if suffix == ".csv":
        rows = read_csv(path, [[field] for field in FIELDS])
    elif suffix == ".jsonl":
        rows = read_json(path)
    elif suffix == ".parquet" or path.is_dir():
        rows = enumerate(_parquet_rows(path), 1)
    else:
        raise InputError(f"{path}: facts must be the .jsonl, .csv or .parquet output of `extract`.")
    guard = re.compile(f"^'(?=[{re.escape(FORMULA_STARTS)}])" if suffix == ".csv" else "^")
    for number, row in rows:
        with located(place(path, number)):
            if isinstance(row, InputError):
                raise row
            fact: Row = {field: guard.sub("", str(row[field]).strip()) for field in FIELDS}
            fact["score"] = float(fact["score"].replace(",", "."))
        yield fact


def _parquet_rows(path: Path) -> Iterator[Row]:
    import pyarrow.dataset

    try:
        for batch in pyarrow.dataset.dataset(path).to_batches(columns=list(FIELDS)):
            yield from batch.to_pylist()
    except pyarrow.ArrowException as error:
        raise InputError(f"{path} is not the Parquet output of `extract`: {error}") from error


def _questions_for(label: str, *, about_head: bool) -> set[str]:
    """The question labels that a fact answers. `R19` asks for the head of a `P19` fact."""
    own = WIKIDATA_IDS.get(label, label)
    forward, backward = {own, label}, {"R" + own[1:]}
    if opposite := _OPPOSITES.get(own):
        forward.add("R" + opposite[1:])
        backward.add(opposite)
    return forward if about_head else backward


def _name(text: str) -> str:
    words = re.findall(r"\w+", re.sub(r"['’]s\b", "", text.casefold()))
    return " ".join(words[1:] if words[:1] == ["the"] else words)
