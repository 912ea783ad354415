"""Stream the documents of text files, folders, JSONL, CSV, Parquet and `.spacy` files."""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..errors import InputError, OnError, UnreadError, needs_extra
from ..files import local_input
from ..formats import source
from ..formats.record import Entity
from ..formats.source import MAX_RECORD, STDIN, column_name, located, suffix_of
from ..relations import ID_KEY
from ..training.corpus import read_docs
from . import entities

FORMATS = "text", "lines", "jsonl", "csv", "parquet", "spacy"
_BY_SUFFIX = {
    **dict.fromkeys((".txt", ".text", ".md"), "text"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    ".parquet": "parquet",
    ".spacy": "spacy",
}
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')
RECORDS_TO_FIND_ID = 100
"""If none of a file's first records has the id field that was asked for, its name is wrong."""

Rows = Iterator[tuple[int, Any]]


class Document(NamedTuple):
    id: str
    content: str | Doc
    entities: list[Entity] | None = None
    """Those that a record brings, in the place of the pipeline's own."""


@dataclass
class Reader:
    """Reads on past a bad record or file, and hands its error to `on_error`."""

    on_error: OnError
    format: str | None = None
    text_field: str = "text"
    id_field: str | None = None
    """A field that must be there. By default `id` is used where a record has it."""
    encoding: str = "utf-8"
    use_entities: bool = False

    def files(self, paths: Iterable[Path], on_skip: Callable[[Path], None]) -> list[Path]:
        """Of a folder, the files with a known suffix, or all of them if a format is named."""
        if self.format not in (None, *FORMATS):
            raise InputError(f"Unknown format {self.format!r}. Choose from {', '.join(FORMATS)}.")
        files = []
        for path in map(local_input, paths):
            if path != STDIN and not path.exists():
                raise InputError(f"There is no file or folder {path}.")
            for file in source.visible_files(path) if path.is_dir() else [path]:
                if file == path or self.format or suffix_of(file) in _BY_SUFFIX:
                    files.append(file)
                else:
                    on_skip(file)
        # A file with no telling suffix may still turn out to hold JSON.
        kinds = {self.format or _BY_SUFFIX.get(suffix_of(file)) for file in files}
        if self.id_field and kinds and kinds <= {"text", "lines", "spacy"}:
            raise InputError("--id-field needs inputs with fields: JSON, CSV or Parquet.")
        return list(dict.fromkeys(files))

    def read(self, files: Iterable[Path], vocab: Vocab) -> Iterator[Document]:
        for path in files:
            try:
                yield from self._read_file(path, vocab)
            except InputError as error:
                self.on_error(UnreadError(error))
            except OSError as error:
                self.on_error(UnreadError(f"{path}: {error}"))

    def _read_file(self, path: Path, vocab: Vocab) -> Iterator[Document]:
        format = self.format or _BY_SUFFIX.get(suffix_of(path), "text")
        if format == "jsonl":
            yield from self._documents(path, source.read_json(path, encoding=self.encoding))
        elif format == "csv":
            required = [[column_name(self.text_field)]]
            rows = source.read_csv(path, required, encoding=self.encoding)
            yield from self._documents(path, rows)
        elif format == "parquet":
            yield from self._documents(path, self._parquet_rows(path), "row")
        elif format == "text":
            yield from self._read_text(path)
        elif format == "lines":
            yield from self._documents(path, self._line_rows(path))
        else:
            for number, doc in enumerate(read_docs(path, vocab), 1):
                yield Document(str(doc.user_data.get(ID_KEY, f"{_name(path)}:{number}")), doc)

    def _read_text(self, path: Path) -> Iterator[Document]:
        """Records that come with no telling suffix, as on standard input, are not one text."""
        with source.open_text(path, self.encoding) as file:
            start = file.read(1000)
            if not self.format and _JSON_START.match(start):
                lines = chain(io.StringIO(start + file.readline(source.MAX_JSON), ""), file)
                yield from self._documents(path, source.json_records(lines, path, self.encoding))
                return
            header = [column_name(c.strip('"')) for c in re.split("[,;|\t]", start.split("\n")[0])]
            is_table = column_name(self.text_field) in header and len(header) > 1
            if not self.format and is_table and max(map(len, header)) < 30:
                raise InputError(f"{path}: this looks like a table. Pass --format csv or text.")
            text = source.checked(start + file.read(MAX_RECORD), MAX_RECORD, path, self.encoding)
        if self.id_field and suffix_of(path) not in _BY_SUFFIX:
            raise InputError(f"{path}: a text has no --id-field. Pass --format csv or jsonl.")
        if text.strip():
            yield Document(_name(path), text)

    def _documents(self, path: Path, rows: Rows, unit: str = "line") -> Iterator[Document]:
        name = _name(path)
        for position, row in _positions(self._with_id_checked(path, rows)):
            try:
                with located(f"{path}, {unit} {position}"):
                    document = self._document(row, path, f"{name}:{position}")
            except InputError as error:
                self.on_error(error)
            else:
                yield document

    def _with_id_checked(self, path: Path, rows: Rows) -> Rows:
        if self.id_field is None:
            return rows
        first = []
        names: dict[str, Any] = {}
        for number, row in islice(rows, RECORDS_TO_FIND_ID):
            first.append((number, row))
            names |= row if isinstance(row, dict) else {}
            if column_name(self.id_field) in map(column_name, names):
                return chain(first, rows)
        if names:
            raise InputError(f"{path}: found no --id-field {self.id_field!r}, only {list(names)}")
        return chain(first, rows)

    def _document(self, row: Any, path: Path, default_id: str) -> Document:
        if isinstance(row, InputError):
            raise row
        if not isinstance(row, dict):
            raise InputError(f"expected an object with a text, got {str(row)[:60]!r}")
        fields = {column_name(key): value for key, value in row.items()} | row
        text_field, id_field = (
            name if name in row else column_name(name)
            for name in (self.text_field, self.id_field or "id")
        )
        if text_field not in fields:
            raise InputError(f"found no --text-field {self.text_field!r}, only {list(row)}")
        given_id = fields.get(id_field)
        document = text_document(
            default_id if given_id in (None, "") else given_id, fields[text_field]
        )
        if not self.use_entities:
            return document
        return document._replace(entities=entities.given_entities(fields, fields[text_field], path))

    def _line_rows(self, path: Path) -> Rows:
        for number, line in enumerate(source.raw_lines(path, self.encoding), 1):
            if line.strip():
                fault = source.fault_in(line, MAX_RECORD, self.encoding)
                yield number, fault or {self.text_field: line.rstrip("\r\n")}

    def _parquet_rows(self, path: Path) -> Rows:
        with path.open("rb") as file:
            wanted = self.text_field, self.id_field or "id", *entities.FIELDS[:2]
            yield from parquet_rows(file, path, wanted, required=2 if self.id_field else 1)


def _positions(rows: Rows) -> Iterator[tuple[str, Any]]:
    """A JSON list may have all of its records on line 1. They are then 1, 1.2, 1.3 and so on."""
    for number, same_line in groupby(rows, itemgetter(0)):
        for count, (_, row) in enumerate(same_line, 1):
            yield f"{number}.{count}" if count > 1 else str(number), row


def parquet_rows(file: Any, name: object, wanted: Iterable[str], required: int) -> Rows:
    """The wanted columns of an open Parquet file. The first `required` of them must be there."""
    with needs_extra("parquet", "Reading Parquet"):
        import pyarrow.parquet

    try:
        table = pyarrow.parquet.ParquetFile(file)
        names, keys = table.schema_arrow.names, list(map(column_name, wanted))
        for key in keys[:required]:
            if key not in map(column_name, names):
                raise InputError(f"{name}: found no column named {key!r}, only {names}")
        batches = table.iter_batches(1000, columns=[n for n in names if column_name(n) in keys])
        yield from enumerate((row for batch in batches for row in _rows_of(batch)), 1)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{name}: not a whole Parquet file: {error}") from error


def _rows_of(batch: Any) -> list[Any]:
    try:
        return batch.to_pylist()
    except UnicodeError:
        if len(batch) == 1:
            return [InputError("not UTF-8 text, as Parquet requires")]
        return [row for number in range(len(batch)) for row in _rows_of(batch.slice(number, 1))]


def text_document(id: object, text: object) -> Document:
    if not isinstance(text, str):
        raise InputError(f"expected a string as the text, got {repr(text)[:60]}")
    try:
        f"{id}{text}".encode()
    except UnicodeEncodeError as error:  # JSON can hold one, and spaCy cannot
        raise InputError("it holds half of a character (a lone surrogate)") from error
    return Document(str(id), source.checked(text, MAX_RECORD, "the text"))


def _name(path: Path) -> str:
    """A byte of a file name that is not UTF-8 is written as, for one, `\\xe9`."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")
