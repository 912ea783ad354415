"""The table of readers, which files of a folder they read, and the format of each."""

from itertools import islice
from pathlib import Path

from ..errors import InputError
from .brat import read_brat
from .doccano import read_doccano
from .labelstudio import read_labelstudio
from .marked import SEMEVAL_LINE, read_marked_csv, read_semeval
from .native import read_native
from .prodigy import read_prodigy
from .reader import Reader, json_reader
from .record import Notes
from .research import read_docred, read_opennre, read_spert, read_tacred
from .source import filled_lines, read_json, visible_files
from .tutorial import read_tutorial

READERS: dict[str, Reader] = {
    "jsonl": json_reader(read_native),
    "csv": read_marked_csv,
    "semeval": read_semeval,
    "prodigy": json_reader(read_prodigy),
    "labelstudio": json_reader(read_labelstudio),
    "doccano": json_reader(read_doccano),
    "brat": read_brat,
    "tacred": json_reader(read_tacred),
    "opennre": json_reader(read_opennre),
    "spert": json_reader(read_spert),
    "docred": json_reader(read_docred),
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


def detect_format(path: Path, encoding: str = "utf-8") -> str:
    if format := _BY_SUFFIX.get(path.suffix.lower()):
        return format
    _, first = next(filled_lines(path, encoding=encoding), (0, "{"))
    if first[0] not in "[{" and SEMEVAL_LINE.fullmatch(first):
        return "semeval"
    if first[0] in "[{":
        values = islice(read_json(path, encoding=encoding), 200)
        items = [item for _, item in values if isinstance(item, dict)]
        for field, format in _BY_FIELD.items():
            if any(field in item for item in items):
                return format
        if not items or any("entities" in item for item in items):
            return "doccano" if any("'start_offset'" in str(item) for item in items) else "jsonl"
    raise InputError(f"{path}: cannot tell the format. Name it with --format: {', '.join(READERS)}")
