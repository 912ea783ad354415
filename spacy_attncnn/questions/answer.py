"""Answer a question from `extract`'s rows: find its entity, and follow its relation."""

import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.pipeline import TextCategorizer

from ..errors import InputError, OnError, fail
from ..extraction.cleaning import Cleaned
from ..extraction.inputs import parquet_rows
from ..extraction.outputs import DONE, FORMULA_STARTS, MANIFEST
from ..extraction.rows import Row
from ..files import file_system, local_path, store_errors
from ..formats.source import each_record, read_csv, read_json, suffix_of
from ..wikidata import WIKIDATA_IDS

FIELDS = "doc_id", "head", "label", "tail", "score", "sentence"
LEAST_SCORE = 0.2
"""Of the question's relations, the best one and any other that scores this much are looked up."""
_GUARD = re.compile(f"^'(?=[{re.escape(FORMULA_STARTS)}])")
_ALSO = {
    "P26": ["R26"],  # spouse
    "P3373": ["R3373"],  # sibling
    "P131": ["R150"],  # located in: contains
    "P150": ["R131"],
    "P159": ["P131"],  # headquarters: located in
    "P169": ["R108"],  # chief executive: employer
    "P54": ["P108"],  # sports team: employer
    "P749": ["P127"],  # parent organisation: owner
    **{work: ["R800"] for work in ("P50", "P57", "P175", "P178")},  # its maker's notable work
}
"""The other properties that a fact states. The bundled model gives each fact under one label."""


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


def read_facts(
    address: str | Path, encoding: str = "utf-8", on_error: OnError = fail
) -> Iterator[Row]:
    """From a file or a cluster job's folder, here or at a URL. A bad row goes to `on_error`."""
    fs, root = file_system(address)
    with store_errors(address):
        if not fs.exists(root):
            raise InputError(f"There is no file or folder {address}.")
        names = _parts(fs, root) if fs.isdir(root) else [root]
    for name in names:
        with ExitStack() as stack:
            path = Path(name)
            if not local_path(address):
                path = Path(stack.enter_context(TemporaryDirectory()), path.name)
                with store_errors(address):
                    fs.get_file(name, str(path))
            read = partial(_fact, is_guarded=suffix_of(path) == ".csv")
            yield from each_record(Path(name), _rows(path, encoding), read, on_error)


def _parts(fs: Any, root: str) -> list[str]:
    names = {name.removeprefix(root).lstrip("/"): name for name in fs.find(root)}
    if MANIFEST in names and DONE not in names:
        message = f"{root} has no {DONE}: its job skipped some input, or did not finish."
        warnings.warn(message, stacklevel=1)
    parts = [path for name, path in names.items() if not re.search("(^|/)[._]", name)]
    if not parts:
        raise InputError(f"{root} holds no facts.")
    return parts


def _rows(path: Path, encoding: str) -> Iterator[tuple[int, Any]]:
    suffix = suffix_of(path)
    if suffix in (".csv", ".tsv"):
        yield from read_csv(path, [[field] for field in FIELDS], encoding=encoding)
    elif suffix in (".jsonl", ".json"):
        yield from read_json(path, encoding=encoding)
    elif suffix == ".parquet":
        with path.open("rb") as file:
            yield from parquet_rows(file, path, FIELDS, required=len(FIELDS))
    else:
        raise InputError(f"{path}: facts must be the .jsonl, .csv or .parquet output of `extract`.")


def _fact(row: Any, is_guarded: bool) -> Row:
    for field in "head", "label", "tail":
        if row[field] in (None, ""):
            raise InputError(f"the field {field!r} is empty")
    fact: Row = {field: str(row[field]).strip() for field in FIELDS}
    if is_guarded:
        fact = {field: _GUARD.sub("", value) for field, value in fact.items()}
    return fact | {"score": float(fact["score"].replace(",", "."))}


def _questions_for(label: str, *, about_head: bool) -> set[str]:
    """The question labels that a fact answers. `R19` asks for the head of a `P19` fact."""
    own = WIKIDATA_IDS.get(label, label)
    forward = {own, *_ALSO.get(own, ())}
    return forward | {label} if about_head else set(map(_inverse, forward))


def _inverse(property: str) -> str:
    return ("P" if property.startswith("R") else "R") + property[1:]


def _name(text: str) -> str:
    if not text.isascii():
        text = Cleaned(text).text
    words = re.findall(r"\w+", re.sub(r"['’]s\b", "", text.casefold()))
    return " ".join(words[1:] if words[:1] == ["the"] else words)
