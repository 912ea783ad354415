"""brat's standoff format: a `.txt` file beside each `.ann`."""

import re
from codecs import BOM_UTF8
from contextlib import suppress
from itertools import permutations
from pathlib import Path
from typing import Any

from ..errors import InputError
from .counting import by_quotes
from .reader import Records, Source
from .record import Entity, Record, look_up, remember
from .source import filled_lines, located, place, read_text

_SPAN = re.compile(r"(T\S*)\s+(\S+) +(\d+ +\d+(?:; *\d+ +\d+)*)(?:\s+(.*))?", re.DOTALL)
_RELATION = re.compile(r"R\S*\s+(\S+)\s+(\S+):(\S+)\s+(\S+):(\S+)(?:\t.*)?")
_LEFT_OUT = {
    "E": "events",
    "A": "attributes",
    "M": "attributes",
    "N": "normalizations",
    "#": "notes",
}


def read_brat(source: Source) -> Records:
    path = source.path
    texts = [p for p in (path.with_suffix(".txt"), path.with_suffix(".TXT")) if p.is_file()]
    if not texts:
        raise InputError(
            f"{path}: brat needs the text in {path.with_suffix('.txt').name} beside it"
        )
    text = read_text(texts[0])
    lines = list(filled_lines(path))
    spans = []
    for number, line in lines:
        if line[0] == "T":
            match = _SPAN.fullmatch(line)
            if not match:
                raise InputError(f"{place(path, number)}: expected 'T1⇥Type start end⇥text'")
            spans.append((number, match, [int(n) for n in re.findall(r"\d+", match[3])]))
    record = Record(text, id=path.stem)
    quotes = [(number, (*edges, match[4])) for number, match, edges in spans if len(edges) == 2]
    count = _counting(path, text, quotes)

    entities: dict[Any, Entity] = {}
    for number, match, edges in spans:
        source.note("discontinuous entities were widened to one span", len(edges) > 2)
        with located(place(path, number)):
            entity = record.add_entity(count(min(edges)), count(max(edges)), match[2])
            remember(entities, match[1], entity)
    for number, line in lines:
        if line[0] == "E":  # a relation to an event goes to its trigger
            with located(place(path, number)):
                name, trigger = line.split()[:2]
                entities[name] = look_up(entities, trigger.rpartition(":")[2])
    for number, line in lines:
        with located(place(path, number)):
            _read_links(line, record, entities, source)
    yield 0, record


def _counting(path: Path, text: str, quotes: list[tuple[int, Any]]) -> Any:
    """brat counts a BOM as a character, and other tools do not."""
    try:
        return by_quotes(text, [quote for _, quote in quotes])
    except InputError as error:
        with suppress(InputError):
            count = by_quotes("\ufeff" + text, [quote for _, quote in quotes])
            if path.with_suffix(".txt").read_bytes().startswith(BOM_UTF8):
                return lambda offset: count(offset) - 1
        for number, quote in quotes:
            with located(place(path, number)):
                by_quotes(text, [quote])
        raise InputError(f"{path}: {error}") from error


def _read_links(line: str, record: Record, entities: dict[Any, Entity], source: Source) -> None:
    if match := _RELATION.fullmatch(line):
        label, role, head, other_role, tail = match.groups()
        if (role.lower(), other_role.lower()) == ("arg2", "arg1"):
            head, tail = tail, head
        record.link(look_up(entities, head), label, look_up(entities, tail))
    elif line[0] == "*":
        _, label, *members = line.split()
        for one, other in permutations(members, 2):
            record.link(look_up(entities, one), label, look_up(entities, other))
    elif line[0] in _LEFT_OUT:
        source.note(f"brat {_LEFT_OUT[line[0]]} were left out")
    elif line[0] != "T":
        raise InputError(
            f"expected 'R1⇥Type Arg1:T1 Arg2:T2' or another brat line, got {line[:60]!r}"
        )
