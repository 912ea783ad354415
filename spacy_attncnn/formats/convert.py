"""Find the files, tell their formats, and turn their records into Docs."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..errors import InputError
from .brat import read_brat
from .doccano import read_doccano
from .labelstudio import read_labelstudio
from .marked import SEMEVAL_LINE, read_marked_csv, read_semeval
from .native import read_native
from .prodigy import read_prodigy
from .record import Notes, Record, unify_case
from .research import read_docred, read_opennre, read_spert, read_tacred
from .source import filled_lines, located, place, read_json, visible_files
from .tutorial import read_tutorial

Records = Iterator[tuple[int, Record]]


def _json_records(read: Callable[[Any, Notes], Record | None], path: Path, notes: Notes) -> Records:
    for number, (line, item) in enumerate(read_json(path), 1):
        with located(f"{place(path, line)}, record {number}"):
            if not isinstance(item, dict):
                raise InputError(f"expected a JSON object, got {str(item)[:60]!r}")
            record = read(item, notes)
        if record is not None:
            yield line, record


READERS: dict[str, Callable[[Path, Notes], Records]] = {
    "jsonl": partial(_json_records, read_native),
    "csv": read_marked_csv,
    "semeval": read_semeval,
    "prodigy": partial(_json_records, read_prodigy),
    "labelstudio": partial(_json_records, read_labelstudio),
    "doccano": partial(_json_records, read_doccano),
    "brat": read_brat,
    "tacred": partial(_json_records, read_tacred),
    "opennre": partial(_json_records, read_opennre),
    "spert": partial(_json_records, read_spert),
    "docred": partial(_json_records, read_docred),
    "tutorial": read_tutorial,
}
_BY_SUFFIX = {".ann": "brat", ".csv": "csv", ".tsv": "csv", ".spacy": "tutorial"}
_BY_FIELD = {
    "annotations": "labelstudio",
    "annotation_id": "labelstudio",
    "vertexSet": "docred",
    "subj_start": "tacred",
    "h": "opennre",
    "spans": "prodigy",
    "answer": "prodigy",
    "tokens": "spert",
}


def convert(path: Path, nlp: Language, notes: Notes, format: str | None = None) -> Iterator[Doc]:
    """The Docs of a file or folder. `notes` counts all that is left out or changed."""
    if format is not None and format not in READERS:
        raise InputError(f"Unknown format {format!r}. Choose from {', '.join(READERS)}.")
    records = [
        (place(file, line), record)
        for file in annotation_files(path, format, notes)
        for line, record in READERS[format or detect_format(file)](file, notes)
    ]
    unify_case([record for _, record in records], notes)
    for where, record in records:
        with located(where):
            doc = record.to_doc(nlp, notes)
        yield doc


def annotation_files(path: Path, format: str | None, notes: Notes) -> list[Path]:
    if not path.is_dir():
        is_brat_text = path.suffix.lower() == ".txt" and path.with_suffix(".ann").is_file()
        return [path.with_suffix(".ann") if is_brat_text and format in (None, "brat") else path]
    files = visible_files(path)
    brat = {file.with_suffix("") for file in files if file.suffix.lower() == ".ann"}
    suffixes = {*_BY_SUFFIX, ".json", ".jsonl", ".ndjson"} | (set() if brat else {".txt"})
    chosen = []
    for file in files:
        if file.suffix.lower() in ({".ann"} if format == "brat" else suffixes):
            chosen.append(file)
        elif file.with_suffix("") not in brat:
            notes[f"{file.suffix or file.name} files hold no annotations and were left out"] += 1
    return chosen


def detect_format(path: Path) -> str:
    if format := _BY_SUFFIX.get(path.suffix.lower()):
        return format
    _, first = next(filled_lines(path), (0, "{"))
    if first[0] not in "[{" and SEMEVAL_LINE.fullmatch(first):
        return "semeval"
    if first[0] in "[{":
        items = [item for _, item in islice(read_json(path), 200) if isinstance(item, dict)]
        for field, format in _BY_FIELD.items():
            if any(field in item for item in items):
                return format
        if not items or any("entities" in item for item in items):
            return "doccano" if any("'start_offset'" in str(item) for item in items) else "jsonl"
    raise InputError(f"{path}: cannot tell the format. Name it with --format: {', '.join(READERS)}")
