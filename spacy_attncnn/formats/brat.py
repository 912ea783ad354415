"""brat's standoff format: a `.txt` file beside each `.ann`."""

import re
from codecs import BOM_UTF8
from itertools import combinations, permutations
from typing import Any, NamedTuple

from ..errors import InputError
from .counting import Counting, Quoted, best_counting, check_quote, holds
from .reader import Records, Source
from .record import Entity, Record, look_up, remember
from .source import filled_lines, read_text

_OFFSETS = r"(\d+ +\d+(?: *; *\d+ +\d+)*)"
_SPAN = re.compile(rf"(T\S*)\s+([^\t]{{1,200}}?)\s+{_OFFSETS} *\t(.*)", re.DOTALL)
_SPAN_WITHOUT_TAB = re.compile(rf"(T\S*)\s+(.{{1,200}}?)\s+{_OFFSETS}(?:\s+(.*))?", re.DOTALL)
_RELATION = re.compile(r"R\S*\s+([^\t]{1,200}?)\s+([^\s:]+):(\S+)\s+([^\s:]+):(\S+)(?: *\t.*)?")
_EQUIVALENCE = re.compile(r"\*\s+([^\t]{1,200}?)((?:\s+[TE]\S*\d\S*){2,})")
_LEFT_OUT = {
    "E": "events",
    "A": "attributes",
    "M": "attributes",
    "N": "normalizations",
    "#": "notes",
}

Entities = dict[Any, Entity | None]


class _Span(NamedTuple):
    id: str
    type: str
    fragments: list[Quoted]


def read_brat(source: Source) -> Records:
    return source.each([(0, source)], _read)


def _read(source: Source) -> Record:
    path = source.path
    texts = [p for p in (path.with_suffix(".txt"), path.with_suffix(".TXT")) if p.is_file()]
    if not texts:
        raise InputError(f"brat needs the text in {path.with_suffix('.txt').name} beside it")
    text = read_text(texts[0], encoding=source.encoding)
    record = Record(text, id=path.stem, annotator="", batch=str(path.parent))
    lines = _lines(source, text)
    entities: Entities = {}
    spans = {}
    for number, line in lines.items():
        if line[0] == "T":
            with source.part(record, number):
                spans[number] = _span(line)
    fragments = [fragment for span in spans.values() for fragment in span.fragments]
    with texts[0].open("rb") as file:
        count = _counting(text, fragments, has_bom=file.read(3) == BOM_UTF8)
    for number, span in spans.items():
        with source.part(record, number):
            remember(entities, span.id, _add_entity(span, count, record, source))
        entities.setdefault(span.id, None)
    for number, line in lines.items():
        if line[0] == "E":  # a relation to an event goes to its trigger
            with source.part(record, number):
                entities[line.split()[0]] = look_up(entities, _event_members(line)[0])
    for number, line in lines.items():
        if line[0] != "T":
            with source.part(record, number):
                _read_links(line, record, entities, source)
    return record


def _lines(source: Source, text: str) -> dict[int, str]:
    """Some tools quote an entity with its line breaks, so that the quote runs on to more lines."""
    lines: dict[int, str] = {}
    last = 0
    for number, line in filled_lines(source.path, encoding=source.encoding):
        if "\t" not in line and lines.get(last, "").startswith("T") and f"\n{line}" in text:
            lines[last] += f"\n{line}"
        else:
            lines[last := number] = line
    return lines


def _span(line: str) -> _Span:
    match = _SPAN.fullmatch(line) or _SPAN_WITHOUT_TAB.fullmatch(line)
    if not match:
        raise InputError(f"expected 'T1<tab>Type start end<tab>text', got {line[:60]!r}")
    edges, quote = [int(n) for n in re.findall(r"\d+", match[3])], match[4]
    extents = list(zip(edges[::2], edges[1::2], strict=True))
    if len(extents) == 1:
        return _Span(match[1], match[2], [(*extents[0], quote)])
    # The quote of a discontinuous entity is its fragments, with a space between them.
    is_joined = quote is not None and len(quote) + 1 == sum(e - s + 1 for s, e in extents)
    fragments: list[Quoted] = []
    at = 0
    for start, end in extents:
        fragments.append((start, end, quote[at : at + end - start] if is_joined else None))
        at += end - start + 1
    return _Span(match[1], match[2], fragments)


def _counting(text: str, fragments: list[Quoted], *, has_bom: bool) -> Counting:
    """brat counts a BOM as a character, and other tools do not."""
    ways = [best_counting(text, fragments)]
    if has_bom:
        with_bom = best_counting("\ufeff" + text, fragments)
        ways.append(lambda offset: with_bom(offset) - 1 if offset else 0)
    quoted = [(start, end, quote) for start, end, quote in fragments if quote]
    return max(ways, key=lambda way: sum(holds(text, way(s), way(e), q) for s, e, q in quoted))


def _add_entity(span: _Span, count: Counting, record: Record, source: Source) -> Entity | None:
    fragments = [(count(start), count(end), quote) for start, end, quote in span.fragments]
    for fragment in fragments:
        check_quote(record.text, *fragment)
    fragments.sort(key=lambda fragment: fragment[:2])
    entity = record.add_entity(fragments[0][0], max(end for _, end, _ in fragments), span.type)
    gaps = (record.text[a[1] : b[0]] for a, b in zip(fragments, fragments[1:], strict=False))
    if entity and any(gap.strip() for gap in gaps):
        source.note("discontinuous entities were widened to one span")
        record.doubtful.add(entity)
    return entity


def _event_members(line: str) -> list[str]:
    """The id of an event's trigger, and then those of its arguments."""
    return [word.rpartition(":")[2] for word in line.split()[1:] if ":" in word]


def _read_links(line: str, record: Record, entities: Entities, source: Source) -> None:
    if match := _RELATION.fullmatch(line):
        label, role, head, other_role, tail = match.groups()
        if re.search(r":[TE]\d", label):
            raise InputError("a relation must have two arguments, and this one has more")
        if (role.lower(), other_role.lower()) == ("arg2", "arg1"):
            head, tail = tail, head
        record.link(look_up(entities, head), label, look_up(entities, tail))
    elif match := _EQUIVALENCE.fullmatch(line):
        for one, other in permutations(dict.fromkeys(match[2].split()), 2):
            record.link(look_up(entities, one), match[1], look_up(entities, other))
    elif line[0] in _LEFT_OUT:
        source.note(f"brat {_LEFT_OUT[line[0]]} were left out")
        if line[0] == "E":  # its members are related somehow, so they are no negatives
            members = filter(None, map(entities.get, _event_members(line)))
            record.unknown += combinations(members, 2)
    else:
        raise InputError(
            f"expected 'R1<tab>Type Arg1:T1 Arg2:T2' or another brat line, got {line[:60]!r}"
        )
