"""One pair per row, with head and tail in columns of their own, as DeepKE and Spark NLP have it.

The rows come from a CSV file, or are JSON objects with the same names.
"""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from ..errors import InputError
from ..relations import Offsets
from .marked import link_pair
from .mentions import nearest_pair
from .quotes import Quotes, offset
from .reader import Records, Source, json_reader
from .record import Entity, Record
from .source import first_of, open_text, read_csv

TEXTS = "text", "sentence"
LABELS = "label", "relation", "rel", "predicate", "relation_type", "relation_label"
_ROLES = [
    ("head", "tail"),
    ("subject", "object"),
    ("subj", "obj"),
    ("h", "t"),
    *((f"{word}1", f"{word}2") for word in ("e", "entity", "ent", "arg", "chunk")),
    ("source", "target"),
]
_ENDINGS = {
    "name": ("", "text", "name", "entity", "word", "mention"),
    "start": ("start", "offset", "begin", "startchar", "startoffset", "startidx", "pos", "span"),
    "end": ("end", "endchar", "endoffset", "endidx"),
    "type": ("type", "label"),
}
_SPARK_NLP = {"start": "firstcharent", "end": "lastcharent", "type": "label"}
_SWAPS = {"": False, "0": False, "1": False, "2": True, "e1,e2": False, "e2,e1": True}
_MARKER = re.compile("</e[12]>", re.IGNORECASE)
_EXTENT = re.compile(r"[\[(]\s*(\d+)\s*,\s*(\d+)\s*[\])]")
_LETTER = r"[^\W\u0e00-\U0010ffff]"  # from Thai on, words may have no space between them
_IN_A_WORD = re.compile(f"(?<={_LETTER})(?={_LETTER})")


class Argument(NamedTuple):
    name: str
    start: int | None
    end: int | None
    type: str


def read_columns(source: Source) -> Records:
    with open_text(source.path, source.encoding) as file:
        is_json = re.match(r"[\s\[]*\{", file.read(1000))
    columns: dict[tuple[str, ...], Any] = {}

    def read(row: dict[str, Any], source: Source = source) -> Record:
        names = tuple(row)
        columns[names] = columns.get(names) or pair_columns(names)
        if not columns[names]:
            raise InputError("expected columns named 'sentence', 'relation', 'head' and 'tail'")
        return _read_row(row, columns[names], source)

    if is_json:
        return json_reader(read)(source)
    return source.each(read_csv(source.path, [TEXTS, LABELS], encoding=source.encoding), read)


def has_pair_header(lines: list[str]) -> bool:
    """Whether the first lines of a CSV file name such columns. Markers in a text come first."""
    return not any(map(_MARKER.search, lines)) and any(
        pair_columns(re.split("[,;\t|]", line)) for line in lines[:20]
    )


def pair_columns(names: Collection[str]) -> list[dict[str, str]] | None:
    """For head and tail, the columns with a name, start, end and type. None if there are none."""
    spelled = {_letters(name): name for name in names}
    if spelled.keys().isdisjoint(TEXTS) or spelled.keys().isdisjoint(map(_letters, LABELS)):
        return None
    for roles in _ROLES:
        found = [
            {field: spelled[name] for field, name in _column_names(role) if name in spelled}
            for role in roles
        ]
        if all("name" in columns or "start" in columns for columns in found):
            return found
    return None


@lru_cache(maxsize=1000)
def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _column_names(role: str) -> Iterator[tuple[str, str]]:
    """The likeliest name of each field comes last."""
    if role.startswith("chunk"):
        yield from ((field, name + role[-1]) for field, name in _SPARK_NLP.items())
    for field, endings in _ENDINGS.items():
        for ending in reversed(endings):
            yield from ((field, ending + role), (field, role + ending))


def _read_row(row: dict[str, Any], columns: list[dict[str, str]], source: Source) -> Record:
    cells = {_letters(name): value for name, value in row.items()}
    text = first_of(cells, TEXTS)
    record = Record(text, id=_cell(cells.get("id")) or None, complete=False)
    if _MARKER.search(text):
        raise InputError("the text has <e1> markers, and the pair is in columns too. Use one way.")
    arguments = [_argument({field: row[name] for field, name in c.items()}) for c in columns]
    extents = _extents(text, arguments)
    heads, tails = (
        [e for extent in found if (e := record.add_entity(*extent, argument.type))]
        for found, argument in zip(extents, arguments, strict=True)
    )
    head: Entity | None = None
    tail: Entity | None = None
    if heads and tails:
        head, tail = record.entities[:] = nearest_pair(source, heads, tails)
    direction = re.sub(r"[\s()]", "", _cell(cells.get("direction")).lower())
    if direction not in _SWAPS:
        raise InputError(f"the direction {direction!r} is none of 1, 2, (e1,e2) and (e2,e1)")
    if _SWAPS[direction]:
        head, tail = tail, head
    label = first_of(cells, [_letters(name) for name in LABELS])
    link_pair(record, head, _cell(label), tail)
    return record


def _cell(value: Any) -> str:
    return "" if value is None else str(value).strip()


def _argument(cells: dict[str, Any]) -> Argument:
    name, start, end, type = (_cell(cells.get(field)) for field in Argument._fields)
    if match := _EXTENT.fullmatch(start):
        start, end = match.groups()
    if not name and not (start and end):
        raise InputError("head and tail each need a name, or a start and an end")
    return Argument(name, offset(start) if start else None, offset(end) if end else None, type)


def _extents(text: str, arguments: list[Argument]) -> list[list[Offsets]]:
    """Where each argument may be. Names decide what the offsets count, the same for both."""
    quotes = Quotes(text)
    placed = [argument for argument in arguments if argument.start is not None]
    readings = zip(*(_readings(quotes, argument) for argument in placed), strict=True)
    for reading in readings if placed else [()]:
        at = dict(zip(placed, reading, strict=True))
        if all(_fits(quotes, argument, extent) for argument, extent in at.items()):
            return [[at[a]] if a in at else _occurrences(text, a.name) for a in arguments]
    for argument in placed:
        start, end = next(_readings(quotes, argument))
        if not _fits(quotes, argument, (start, end)):
            wanted = repr(argument.name) if argument.name else "whole words"
            raise InputError(
                f"offsets {start} to {end} should hold {wanted}, but hold {text[start:end]!r}"
                + ". With columns for the names, the end may be inclusive" * (not argument.name)
            )
    raise InputError("the offsets of head and tail count in different ways")


def _readings(quotes: Quotes, argument: Argument) -> Iterator[Offsets]:
    """As characters from 0, as characters from 1, and as words with each kind of end."""
    name, start = argument.name, argument.start or 0
    for first, last in quotes.readings(start, argument.end or 0):
        yield first, first + len(name) if argument.end is None else last
    yield start - 1, start - 1 + len(name) if argument.end is None else argument.end
    words = [match.span() for match in re.finditer(r"\S+", quotes.text)]
    for past in 0, 1:
        end = start + len(name.split()) if argument.end is None else argument.end + past
        yield (words[start][0], words[end - 1][1]) if start < end <= len(words) else (-1, -1)


def _fits(quotes: Quotes, argument: Argument, extent: Offsets) -> bool:
    if argument.name:
        return quotes.holds(extent, argument.name)
    return extent == (argument.start, argument.end) and _is_whole(quotes.text, extent)


def _occurrences(text: str, name: str) -> list[Offsets]:
    """As whole words, and in another letter case only if there is none in this one."""
    pattern = r"\s+".join(map(re.escape, name.split()))
    extents = [match.span() for match in re.finditer(pattern, text, re.IGNORECASE)]
    whole = [extent for extent in extents if _is_whole(text, extent)]
    if not whole:
        raise InputError(f"{name!r} is not in the text as a whole word")
    return [(start, end) for start, end in whole if text[start:end] == name] or whole


def _is_whole(text: str, extent: Offsets) -> bool:
    return not any(_IN_A_WORD.match(text, edge) for edge in extent)
