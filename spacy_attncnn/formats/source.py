"""Text files as lines, JSON records and CSV rows, each with the line that it starts on.

A reader of records yields an InputError in the place of a bad one, and reads on. It raises one
only when the rest of the file cannot be read.
"""

import bz2
import codecs
import csv
import gzip
import io
import json
import lzma
import os
import re
import sys
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

from ..errors import InputError, OnError, UnreadError
from .cells import Splitter

MAX_RECORD = 20_000_000
"""Characters in a line, a CSV cell or a text file."""
MAX_JSON = 1_000_000_000
"""Characters in a JSON file that is not JSON Lines, and so has to be read whole."""
STDIN = Path("-")
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")
# pandas and spreadsheets write a whole number, such as an offset or an id, as 11.0.
_DECODER = json.JSONDecoder(parse_float=lambda s: int(s[:-2]) if s.endswith(".0") else float(s))


def suffix_of(path: Path) -> str:
    """In lower case, and without that of a compression: `.jsonl` for `a.JSONL.gz`."""
    return (Path(path.stem) if path.suffix.lower() in _OPENERS else path).suffix.lower()


def place(path: Path, line: int | None) -> str:
    return f"{path}, line {line}" if line else str(path)


@contextmanager
def located(where: object) -> Iterator[None]:
    """Name the place of any fault in a record, also of a missing field or one of the wrong kind."""
    try:
        yield
    except InputError as error:
        kind = UnreadError if isinstance(error, UnreadError) else InputError
        raise kind(f"{where}: {error}") from error
    except KeyError as error:
        raise InputError(f"{where}: the field {error} is missing") from error
    except (TypeError, AttributeError, IndexError, ValueError) as error:
        raise InputError(f"{where}: a field has the wrong kind of value ({error})") from error


def each_record[T](
    path: Path, rows: Iterable[tuple[int, Any]], read: Callable[[Any], T], on_error: OnError
) -> Iterator[T]:
    """Apply `read` to each row. The error of a bad one goes to `on_error`, with its place."""
    for number, row in rows:
        try:
            with located(place(path, number)):
                if isinstance(row, InputError):
                    raise row
                record = read(row)
        except UnreadError:
            raise
        except InputError as error:
            on_error(error)
        else:
            yield record


@contextmanager
def open_text(path: Path, encoding: str = "utf-8") -> Iterator[IO[str]]:
    """Line ends are kept, since offsets count them. Bad bytes are kept for `checked` to find."""
    opener = _OPENERS.get(path.suffix.lower(), open)
    binary = sys.stdin.buffer if path == STDIN else opener(path, "rb")
    codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    with io.TextIOWrapper(binary, codec, "surrogateescape", newline="") as file:
        try:
            yield file
        except UnicodeError as error:
            raise InputError(f"{path}: {_not_text(encoding)}") from error
        except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
            raise InputError(f"{path}: the file is damaged or cut short ({error})") from error


def read_text(path: Path, limit: int = MAX_RECORD, *, encoding: str = "utf-8") -> str:
    with open_text(path, encoding) as file:
        text = file.read(limit + 1)
    return checked(text, limit, path, encoding)


def raw_lines(path: Path, encoding: str = "utf-8", limit: int = MAX_RECORD) -> Iterator[str]:
    """Lines that are not yet checked. One that is too long is cut just past the limit."""
    with open_text(path, encoding) as file:
        line = file.readline(limit + 1)
        if line.startswith(("\udcff\udcfe", "\udcfe\udcff")):
            raise InputError(f"{path}: this is UTF-16, not UTF-8 text. Pass --encoding utf-16.")
        while line:
            yield line
            while len(line) > limit and line[-1] not in "\r\n":
                line = file.readline(limit + 1)
            line = file.readline(limit + 1)


def read_lines(path: Path, *, encoding: str = "utf-8") -> Iterator[str]:
    for number, line in enumerate(raw_lines(path, encoding), 1):
        yield checked(line, MAX_RECORD, place(path, number), encoding)


def filled_lines(path: Path, *, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    lines = enumerate(read_lines(path, encoding=encoding), 1)
    return ((number, line.strip()) for number, line in lines if line.strip())


def read_json(path: Path, *, encoding: str = "utf-8") -> Iterator[tuple[int, Any]]:
    """The items of a JSON list, or JSON values one after another. JSON Lines are streamed."""
    return json_records(raw_lines(path, encoding, MAX_JSON), path, encoding)


def json_records(lines: Iterator[str], path: Path, encoding: str) -> Iterator[tuple[int, Any]]:
    seen, filled = [], []
    for line in lines:
        seen.append(line)
        filled += [line.strip()] if line.strip() else []
        if len(filled) == 2:
            break
    lines = chain(seen, lines)
    opens_list = bool(filled) and filled[0].startswith(("[", "{")) and filled[0][-1] in "[{"
    if not opens_list and any(s[0] == "{" and s[-1] == "}" for s in filled) and filled[0][0] != "[":
        for number, line in enumerate(lines, 1):
            yield from _json_line(line, number, encoding)
        return
    whole = io.StringIO(newline="")
    for line in lines:
        if whole.write(line) and whole.tell() > MAX_JSON:
            raise InputError(f"{path}: over {MAX_JSON:,} characters. Save it as JSON Lines.")
    text = whole.getvalue()
    whole.close()
    yield from _json_values(text, path, encoding)


def _json_line(line: str, number: int, encoding: str) -> Iterator[tuple[int, Any]]:
    if fault := fault_in(line, MAX_JSON, encoding):
        yield number, fault
        return
    at = 0
    while (at := _next_value(line, at)) < len(line):
        try:
            value, at = _DECODER.raw_decode(line, at)
        except (ValueError, RecursionError) as error:
            value, at = _not_json(error), len(line)
        yield number, value


def _json_values(text: str, path: Path, encoding: str) -> Iterator[tuple[int, Any]]:
    at, line, counted = _next_value(text, 0), 1, 0
    in_list = text.startswith("[", at)
    at += in_list
    while (at := _next_value(text, at)) < len(text):
        line, counted = line + text.count("\n", counted, at), at
        if in_list and text[at] == "]":
            in_list, at = False, at + 1
            continue
        try:
            value, end = _DECODER.raw_decode(text, at)
            value = fault_in(text[at:end], MAX_JSON, encoding) or value
        except (ValueError, RecursionError) as error:
            # The next record is the next object that is indented as this one is.
            indent = text[text.rfind("\n", 0, at) + 1 : at].replace("[", " ")
            end = -1 if indent.strip() else text.find(f"\n{indent}{{", at)
            if end < 0 and (indent.strip() or not text.startswith("{", at)):
                cause = fault_in(text[at : at + 1000], MAX_JSON, encoding) or _not_json(error)
                raise InputError(f"{place(path, line)}: {cause}") from error
            value = _not_json(error)
            if end < 0:
                end, in_list = len(text), in_list and not text.rstrip().endswith("]")
        yield line, value
        at = end
    if in_list:
        raise InputError(f"{place(path, line)}: the JSON list is cut short")


def _next_value(text: str, at: int) -> int:
    return _BETWEEN_VALUES.match(text, at).end()  # type: ignore[union-attr]


def _not_json(error: Exception) -> InputError:
    return InputError(f"not valid JSON: {getattr(error, 'msg', error)}")


def read_csv(
    path: Path, required: Sequence[Sequence[str]], *, encoding: str = "utf-8"
) -> Iterator[tuple[int, Any]]:
    """Rows as dicts with lower-case keys.

    The header is the first row that has one name from each of `required`. It shows the separator.
    """
    lines = raw_lines(path, encoding)
    csv.field_size_limit(MAX_RECORD)
    skipped, header, separator = _find_header(lines, required, path)
    rows = Splitter(lines, separator, len(header), skipped + 1)
    least = 1 + min(header.index(name) for name in required[0] if name in header)
    for line, cells in rows:
        if isinstance(cells, InputError):
            yield line, cells
        elif fault := fault_in(separator.join(cells), MAX_RECORD, encoding):
            yield line, fault
        elif any(cell.strip() for cell in cells[len(header) :]):
            cause = f"it has {len(cells)} cells under {len(header)} column names"
            yield line, InputError(f"{cause}; put quotes around a cell with a {separator!r}")
        elif not any(cell.strip() for cell in cells):
            continue
        elif len(cells) < least:
            cause = f"it has no cell under {header[least - 1]!r}"
            yield line, InputError(f"{cause}; put quotes around a cell with a line break")
        else:
            yield line, dict(zip(header, chain(cells, [""] * len(header)), strict=False))
    for spans, note in (
        (rows.joined, "a quote joined lines {} into one row. If they are rows, remove the quote"),
        (rows.parted, "lines {} lie between two quotes, but are whole rows and were read as such"),
    ):
        if spans:
            listed = ", ".join(spans[:20]) + (f" and {len(spans) - 20:,} more" * (len(spans) > 20))
            warnings.warn(f"{path}: {note.format(listed)}.", stacklevel=2)


def column_name(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


def first_of(row: dict[str, Any], names: Sequence[str]) -> Any:
    """The value of the first of `names` that a row has."""
    for name in names:
        if name in row:
            return row[name]
    raise KeyError(names[0])


def _find_header(
    lines: Iterable[str], required: Sequence[Sequence[str]], path: Path
) -> tuple[int, list[str], str]:
    for number, line in zip(range(1, 21), lines, strict=False):
        readings = [
            ([column_name(cell) for cell in next(csv.reader([line[:100_000]], delimiter=s), [])], s)
            for s in ("\t,;|" if suffix_of(path) == ".tsv" else ",;\t|")
        ]
        for header, separator in readings:
            if all(set(names) & set(header) for names in required):
                for name in {name for names in required for name in names}:
                    if header.count(name) > 1:
                        raise InputError(f"{place(path, number)}: two columns are named {name!r}")
                return number, header, separator
    wanted = " and ".join(repr(names[0]) for names in required)
    raise InputError(f"{path}: found no header row with a column named {wanted}")


def fault_in(text: str, limit: int, encoding: str = "utf-8") -> InputError | None:
    """Why something that `open_text` gave cannot be used as text, if it cannot."""
    if len(text) > limit:
        return InputError(f"longer than the limit of {limit:,} characters. Split it.")
    if "\0" in text:
        return InputError(
            "it has a NUL character, as binary data has. For UTF-16, pass --encoding."
        )
    try:
        text.encode()
    except UnicodeEncodeError:
        return InputError(_not_text(encoding))
    return None


def _not_text(encoding: str) -> str:
    return f"not {encoding.upper()} text. Name its encoding with --encoding, such as cp1252."


def checked(text: str, limit: int, where: object, encoding: str = "utf-8") -> str:
    if fault := fault_in(text, limit, encoding):
        raise InputError(f"{where}: {fault}")
    return text


def visible_files(folder: Path) -> list[Path]:
    """The files below a folder, in a fixed order, without hidden ones. Links are followed."""

    def fail(error: OSError) -> None:
        raise error

    files, seen = [], {folder.resolve()}
    for root, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        real = {Path(root, name).resolve(): name for name in sorted(folders) if name[0] != "."}
        folders[:] = [name for path, name in real.items() if path not in seen]
        seen.update(real)
        files += [Path(root, name) for name in names if name[0] != "."]
    # A broken link stays in, so that reading it reports the loss.
    return sorted(path for path in files if path.is_file() or not path.exists())
