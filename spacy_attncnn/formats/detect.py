"""The table of readers, which files of a folder they read, and the format of each."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import InputError
from .bioc import read_bioc
from .brat import read_brat
from .columns import has_pair_header, read_columns
from .doccano import read_doccano
from .dygie import read_dygie
from .fewrel import read_fewrel
from .inception import project_files
from .labelstudio import read_labelstudio
from .marked import SEMEVAL_LINE, read_marked_csv, read_semeval
from .native import read_native
from .prodigy import read_prodigy
from .pubtator import PUBTATOR_TEXT, read_pubtator
from .reader import Reader, Records, Source, json_reader
from .record import Notes
from .research import read_docred, read_opennre, read_spert, read_tacred
from .shapes import json_format
from .source import located, open_text, read_json, read_lines, suffix_of, visible_files
from .tutorial import read_tutorial
from .ubiai import read_ubiai
from .uima import is_cas_zip, read_uima
from .webanno import WEBANNO_HEADER, read_webanno


def _read_csv(source: Source) -> Records:
    marked = not has_pair_header(_first_lines(source.path, source.encoding))
    return read_marked_csv(source) if marked else read_columns(source)


READERS: dict[str, Reader] = {
    "jsonl": json_reader(read_native),
    "csv": _read_csv,
    "columns": read_columns,
    "semeval": read_semeval,
    "prodigy": json_reader(read_prodigy),
    "labelstudio": json_reader(read_labelstudio),
    "doccano": json_reader(read_doccano),
    "ubiai": json_reader(read_ubiai),
    "brat": read_brat,
    "webanno": read_webanno,
    "uima": read_uima,
    "bioc": read_bioc,
    "pubtator": read_pubtator,
    "tacred": json_reader(read_tacred),
    "opennre": json_reader(read_opennre),
    "fewrel": read_fewrel,
    "spert": json_reader(read_spert),
    "dygie": json_reader(read_dygie),
    "docred": json_reader(read_docred),
    "tutorial": read_tutorial,
}
_BY_SUFFIX = {".ann": "brat", ".spacy": "tutorial", ".xmi": "uima", ".pubtator": "pubtator"}
_JSON = {".json", ".jsonl", ".ndjson", ".jsonlines", ".biocjson"}
_TABLES = {".csv", ".tsv"}
_XML = {".xml", ".bioc", ".biocxml"}
_SUFFIXES_OF = {
    "brat": {".ann"},
    "webanno": {".tsv"},
    "uima": {".xmi", *_XML, *_JSON},
    "bioc": {*_XML, *_JSON},
    "pubtator": {".pubtator", ".txt"},
}
_COMPANIONS = re.compile(r"(readme|licen[cs]e|rel2id|pid2name|\w+_types)\.\w+", re.IGNORECASE)
"""Files that come with corpora, and hold no texts."""
_XML_ROOTS = {"collection": "bioc", "xmi:XMI": "uima"}


def annotation_files(path: Path, format: str | None, notes: Notes) -> list[Path]:
    if not path.is_dir():
        is_brat_text = path.suffix.lower() == ".txt" and path.with_suffix(".ann").is_file()
        return [path.with_suffix(".ann") if is_brat_text and format in (None, "brat") else path]
    everything = visible_files(path)
    files = project_files(everything)
    left_out = len(everything) - len(files)
    notes["files of an INCEpTION project are not its final annotations"] += left_out
    brat = {file.with_suffix("") for file in files if file.suffix.lower() == ".ann"}
    suffixes = {*_BY_SUFFIX, *_JSON, *_TABLES, *_XML} | (set() if brat else {".txt"})
    suffixes = _SUFFIXES_OF.get(format or "", suffixes)
    chosen = [file for file in files if _is_annotation(file, suffixes)]
    chosen = chosen or [file for file in files if file.suffix.lower() == ".zip"]
    for file in sorted(set(files) - set(chosen)):
        if file.with_suffix("") not in brat and file.name.lower() != "typesystem.xml":
            kind = file.name if _COMPANIONS.fullmatch(file.name) else suffix_of(file) or file.name
            cause = "lie beside other annotations" if kind == ".zip" else "hold no annotations"
            notes[f"{kind} files {cause} and were left out"] += 1
    return chosen


def _is_annotation(file: Path, suffixes: set[str]) -> bool:
    suffix = suffix_of(file)
    if suffix == ".zip":
        return ".xmi" in suffixes and is_cas_zip(file)
    if suffix in _XML & suffixes:  # Latin-1 reads any bytes, and with no NULs also UTF-16
        return bool(_xml_format(" ".join(_first_lines(file, "latin-1")).replace("\0", "")))
    return suffix in suffixes and (suffix == ".ann" or not _COMPANIONS.fullmatch(file.name))


def detect_format(path: Path, encoding: str = "utf-8") -> str:
    suffix = suffix_of(path)
    if suffix == ".zip":
        raise InputError(f"{path}: this zip lies too deep in others. Unpack the outer one.")
    format = _BY_SUFFIX.get(suffix) or _by_content(path, suffix, encoding)
    if format is None:
        names = ", ".join(READERS)
        raise InputError(f"{path}: cannot tell the format. Name it with --format: {names}")
    return format


def _by_content(path: Path, suffix: str, encoding: str) -> str | None:
    lines = _first_lines(path, encoding)
    first = lines[0] if lines else "{"
    if WEBANNO_HEADER.match(first):
        return "webanno"
    if suffix in _TABLES:  # SemEval's lines may be saved so too, and have no header
        return "semeval" if re.match(r"\d+\t.*</e[12]>", first) else "csv"
    if first[0] == "<" and (format := _xml_format(" ".join(lines))):
        return format
    if first[0] not in "[{" and suffix not in _JSON:
        if any(PUBTATOR_TEXT.match(line) for line in lines):
            return "pubtator"
        if any(line[0] != "{" and SEMEVAL_LINE.fullmatch(line) for line in lines):
            return "semeval"
        if has_pair_header(lines):
            return "csv"
    if suffix in _JSON or any(line[0] in "[{" for line in [first, *lines]):
        with located(path):
            return json_format(_readable_values(path, encoding))
    next(read_lines(path, encoding=encoding))  # says so if the file is not text
    return None


def _first_lines(path: Path, encoding: str) -> list[str]:
    with open_text(path, encoding) as file:
        lines = re.split("[\r\n]", file.read(100_000))
    return [line.strip() for line in lines if line.strip()][:40]


def _readable_values(path: Path, encoding: str) -> Iterator[Any]:
    """Up to a fault that ends the file, which the reader will report."""
    with suppress(InputError):
        yield from (value for _, value in read_json(path, encoding=encoding))


def _xml_format(start: str) -> str | None:
    root = re.search(r"<([\w:]+)", re.sub("<!--.*?(-->|$)", "", start))
    return _XML_ROOTS.get(root[1]) if root else None
