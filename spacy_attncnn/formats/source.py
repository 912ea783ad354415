"""Text files as lines, JSON records and CSV rows, each with the line that it starts on."""

import csv
import io
import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

from ..errors import InputError

MAX_RECORD = 20_000_000
"""Characters in a line, a CSV cell or a text file."""
MAX_JSON = 1_000_000_000
"""Characters in a JSON file that is one list, which has to be read whole."""
STDIN = Path("-")
_SPACE = re.compile(r"\s*")


def place(path: Path, line: int | None) -> str:
    return f"{path}, line {line}" if line else str(path)


@contextmanager
def located(where: object) -> Iterator[None]:
    """Name the place of any fault in a record, also of a missing field or one of the wrong kind."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from error
    except KeyError as error:
        raise InputError(f"{where}: the field {error} is missing") from error
    except (TypeError, AttributeError, IndexError, ValueError) as error:
        raise InputError(f"{where}: a field has the wrong kind of value ({error})") from error


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """UTF-8, with or without a BOM. Line ends are kept, since offsets count them."""
    binary = sys.stdin.buffer if path == STDIN else path.open("rb")
    with io.TextIOWrapper(binary, encoding="utf-8-sig", newline="") as file:
        try:
            yield file
        except UnicodeDecodeError as error:
            raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def read_text(path: Path, limit: int = MAX_RECORD) -> str:
    with open_text(path) as file:
        return checked(file.read(limit + 1), limit, path)


def read_lines(path: Path) -> Iterator[str]:
    with open_text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_RECORD + 1), ""), 1):
            yield checked(line, MAX_RECORD, place(path, number))


def filled_lines(path: Path) -> Iterator[tuple[int, str]]:
    return ((n, line.strip()) for n, line in enumerate(read_lines(path), 1) if line.strip())


def read_json(path: Path) -> Iterator[tuple[int, Any]]:
    """The items of a JSON list, or JSON values one after another, as in JSON Lines."""
    text = read_text(path, MAX_JSON)
    decoder, line, counted = json.JSONDecoder(), 1, 0

    def skip(at: int) -> int:
        return _SPACE.match(text, at).end()  # type: ignore[union-attr]

    at = skip(0)
    in_list = text.startswith("[", at)
    at = skip(at + in_list)
    while at < len(text) and not (in_list and text[at] == "]"):
        line, counted = line + text.count("\n", counted, at), at
        try:
            value, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            raise InputError(f"{place(path, error.lineno)}: not valid JSON: {error.msg}") from error
        except (RecursionError, ValueError) as error:
            raise InputError(f"{place(path, line)}: not valid JSON: {error}") from error
        yield line, value
        at = skip(at)
        at = skip(at + (in_list and text.startswith(",", at)))
    if in_list and text[at:].strip() != "]":
        raise InputError(f"{place(path, line)}: the JSON list is cut short, or text follows it")


def read_csv(path: Path, required: Sequence[Sequence[str]]) -> Iterator[tuple[int, Any]]:
    """Rows as dicts with lower-case keys, or an InputError in the place of a row that is too long.

    The header is the first row that has one name from each of `required`. It shows the separator.
    """
    lines = read_lines(path)
    skipped, header, separator = _find_header(lines, required, path)
    csv.field_size_limit(MAX_RECORD)
    reader = csv.reader(chain([""] * skipped, lines), delimiter=separator, strict=True)
    line = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                cause = f"it has {len(cells)} cells under {len(header)} column names"
                yield line, InputError(f"{cause}; put quotes around a cell with a {separator!r}")
            elif any(cell.strip() for cell in cells):
                yield line, dict(zip(header, chain(cells, [""] * len(header)), strict=False))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{place(path, line)}: not valid CSV: {error}") from error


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
            for s in ",;\t|"
        ]
        for header, separator in readings:
            if all(set(names) & set(header) for names in required):
                for name in {name for names in required for name in names}:
                    if header.count(name) > 1:
                        raise InputError(f"{place(path, number)}: two columns are named {name!r}")
                return number, header, separator
    wanted = " and ".join(repr(names[0]) for names in required)
    raise InputError(f"{path}: found no header row with a column named {wanted}")


def checked(text: str, limit: int, where: object) -> str:
    if len(text) > limit:
        raise InputError(f"{where}: longer than the limit of {limit:,} characters. Split it.")
    if "\0" in text:
        raise InputError(f"{where}: this is binary data or UTF-16, not UTF-8 text.")
    return text


def visible_files(folder: Path) -> list[Path]:
    """The files below a folder, in a fixed order, without hidden ones."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file() and not any(part[0] == "." for part in path.relative_to(folder).parts)
    )
