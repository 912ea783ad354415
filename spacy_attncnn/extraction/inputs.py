"""Stream the documents of text files, folders, JSONL, CSV, Parquet and `.spacy` files."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..errors import InputError
from ..formats import source
from ..formats.source import MAX_RECORD, STDIN, column_name, located, place
from ..relations import ID_KEY
from ..training.corpus import read_docs

FORMATS = "text", "lines", "jsonl", "csv", "parquet", "spacy"
_BY_SUFFIX = {
    **dict.fromkeys((".txt", ".text", ".md"), "text"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    ".parquet": "parquet",
    ".spacy": "spacy",
}


class Document(NamedTuple):
    id: str
    content: str | Doc


@dataclass
class Reader:
    """Reads on past a bad record or file, and hands its error to `on_error`."""

    on_error: Callable[[InputError], None]
    format: str | None = None
    text_field: str = "text"
    id_field: str = "id"

    def files(self, paths: Iterable[Path], on_skip: Callable[[Path], None]) -> list[Path]:
        """Of a folder, the files with a known suffix, or all of them if a format is named."""
        if self.format not in (None, *FORMATS):
            raise InputError(f"Unknown format {self.format!r}. Choose from {', '.join(FORMATS)}.")
        files = []
        for path in paths:
            if path != STDIN and not path.exists():
                raise InputError(f"There is no file or folder {path}.")
            for file in source.visible_files(path) if path.is_dir() else [path]:
                if file == path or self.format or file.suffix.lower() in _BY_SUFFIX:
                    files.append(file)
                else:
                    on_skip(file)
        return list(dict.fromkeys(files))

    def read(self, files: Iterable[Path], vocab: Vocab) -> Iterator[Document]:
        for path in files:
            try:
                yield from self._read_file(path, vocab)
            except InputError as error:
                self.on_error(error)
            except OSError as error:
                self.on_error(InputError(f"{path}: {error}"))

    def _read_file(self, path: Path, vocab: Vocab) -> Iterator[Document]:
        format = self.format or _BY_SUFFIX.get(path.suffix.lower(), "text")
        if format == "text":
            yield Document(str(path), source.read_text(path))
        elif format == "lines":
            for number, line in enumerate(source.read_lines(path), 1):
                if line.strip():
                    yield Document(f"{path}:{number}", line.rstrip("\r\n"))
        elif format == "spacy":
            for number, doc in enumerate(read_docs(path, vocab), 1):
                yield Document(str(doc.user_data.get(ID_KEY, f"{path}:{number}")), doc)
        else:
            rows = {"jsonl": _jsonl_rows, "csv": self._csv_rows, "parquet": self._parquet_rows}
            for number, row in rows[format](path):
                where = f"{path}, row {number}" if format == "parquet" else place(path, number)
                try:
                    with located(where):
                        document = self._document(row, f"{path}:{number}")
                except InputError as error:
                    self.on_error(error)
                else:
                    yield document

    def _document(self, row: Any, default_id: str) -> Document:
        if isinstance(row, InputError):
            raise row
        if not isinstance(row, dict):
            raise InputError(f"expected an object with a text on each line, got {str(row)[:60]!r}")
        fields = {column_name(key): value for key, value in row.items()}
        text = row.get(self.text_field, fields.get(column_name(self.text_field)))
        if not isinstance(text, str):
            raise InputError(f"expected a string in the field {self.text_field!r}, got {text!r}")
        given_id = row.get(self.id_field, fields.get(column_name(self.id_field)))
        doc_id = default_id if given_id in (None, "") else str(given_id)
        (doc_id + text).encode()  # JSON can hold half of a surrogate pair, which spaCy cannot
        return Document(doc_id, source.checked(text, MAX_RECORD, "the text"))

    def _csv_rows(self, path: Path) -> Iterator[tuple[int, Any]]:
        return source.read_csv(path, [[column_name(self.text_field)]])

    def _parquet_rows(self, path: Path) -> Iterator[tuple[int, Any]]:
        import pyarrow.parquet

        try:
            with pyarrow.parquet.ParquetFile(path) as file:
                wanted = column_name(self.text_field), column_name(self.id_field)
                columns = [name for name in file.schema_arrow.names if column_name(name) in wanted]
                if wanted[0] not in map(column_name, columns):
                    raise InputError(f"{path}: found no column named {self.text_field!r}")
                batches = file.iter_batches(1000, columns=columns)
                yield from enumerate((row for batch in batches for row in batch.to_pylist()), 1)
        except pyarrow.ArrowException as error:
            raise InputError(f"{path}: not a whole Parquet file: {error}") from error


def _jsonl_rows(path: Path) -> Iterator[tuple[int, Any]]:
    """Each line is decoded alone, so that a bad one costs no others."""
    with sys.stdin.buffer if path == STDIN else path.open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_RECORD + 1), b""), 1):
            if len(line) > MAX_RECORD:
                while line and not line.endswith(b"\n"):
                    line = file.readline(MAX_RECORD)
                yield number, InputError(f"longer than the limit of {MAX_RECORD:,} bytes")
                continue
            try:
                if (text := line.decode("utf-8-sig")).strip():
                    yield number, json.loads(text)
            except (ValueError, RecursionError) as error:
                yield number, InputError(f"not one JSON object in UTF-8 on one line ({error})")
