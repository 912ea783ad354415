"""PubTator's lines: a title, an abstract, mentions with concept ids, and relations between ids.

The bioc library's parser is not used. It takes a mention without an id for a relation, drops a
line that it cannot parse, and strips a title's last space, which moves every later offset.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from ..errors import InputError
from .mentions import Concepts
from .quotes import Quotes, offset
from .reader import Place, Records, Source
from .record import Record
from .source import MAX_RECORD, fault_in, raw_lines

PUBTATOR_TEXT = re.compile(r"([^|\t]+)\|([ta])\|(.*)", re.DOTALL)
Lines = list[tuple[int, str]]


def read_pubtator(source: Source) -> Records:
    return source.each(_documents(source), lambda item: _read_document(item[0], item[1], source))


def _documents(source: Source) -> Iterator[tuple[Place, Any]]:
    """Each line starts with its document's id, so blank lines make no difference."""
    numbered = enumerate(raw_lines(source.path, source.encoding), 1)
    filled = ((number, line.rstrip("\r\n")) for number, line in numbered if line.strip())
    name = ""

    def owner(line: tuple[int, str]) -> str:
        nonlocal name
        match = PUBTATOR_TEXT.match(line[1])
        name = match[1].strip("\ufeff ") if match else name
        return name

    for id, group in groupby(filled, owner):
        lines = list(group)
        fault = fault_in("".join(line for _, line in lines), MAX_RECORD, source.encoding)
        yield lines[0][0], fault or (id, lines)


def _read_document(id: str, lines: Lines, source: Source) -> Record:
    matches = [PUBTATOR_TEXT.match(line) for _, line in lines]
    texts = {match[2]: match[3] for match in matches if match}
    if not texts:
        raise InputError(f"expected 'ID|t|Title', got {lines[0][1][:60]!r}")
    record = Record("\n".join(texts.values()), id=id)
    quotes, concepts, relations = Quotes(record.text), Concepts(record, source), []
    for (number, line), match in zip(lines, matches, strict=True):
        if match:
            continue
        with source.part(record, number):
            owner, *cells = (cell.strip() for cell in line.split("\t"))
            if len(cells) < 3:
                raise InputError(f"expected a mention or a relation with tabs, got {line[:60]!r}")
            if owner != id:
                raise InputError(f"this line of document {owner} stands in document {id}")
            if cells[0].isdecimal():
                start, end, quote, type, ids, *_ = *cells, "", ""
                extent = quotes.find(offset(start), offset(end), quote)
                concepts.add(record.add_entity(*extent, type), ids)
            else:
                relations.append((number, cells))
    for number, (label, head, tail, *_) in relations:
        with source.part(record, number):
            concepts.link(head, label, tail)
    record.doubtful |= concepts.unnamed
    return record
