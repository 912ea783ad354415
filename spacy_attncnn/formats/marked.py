"""One pair per record, marked in the text as <e1>…</e1> and <e2>…</e2>: SemEval, and CSV."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ..errors import InputError
from .labels import directed, looks_like_label
from .reader import Records, Source
from .record import Entity, Record
from .source import MAX_RECORD, column_name, fault_in, first_of, raw_lines, read_csv

TEXT_COLUMNS = "text", "sentence"
LABEL_COLUMNS = "label", "relation"
SEMEVAL_LINE = re.compile(r"(\S+)\s+(.*</?e[12]>.*)", re.IGNORECASE | re.DOTALL)
_MARKER = re.compile(r"<(/?e[12])>", re.IGNORECASE)


def read_semeval(source: Source) -> Records:
    def read(lines: list[str]) -> Record:
        if fault := fault_in("\n".join(lines), MAX_RECORD, source.encoding):
            raise fault
        id, text, labels = _cells(lines[0])
        labels += lines[1:]
        if len(labels) > 1:
            raise InputError(f"expected one label, got {labels[0][:60]!r} and {labels[1][:60]!r}")
        record = _marked(text, labels[0] if labels else "")
        record.id = id
        return record

    header = {column_name(cell) for cell in re.split("[\t,;|]", _first_line(source))}
    if header.intersection(TEXT_COLUMNS) and header.intersection(LABEL_COLUMNS):
        return _read_table(source)
    return source.each(_blocks(source), read)


def _first_line(source: Source) -> str:
    return next(filter(str.strip, raw_lines(source.path, source.encoding)), "")


def _blocks(source: Source) -> Iterator[tuple[int, list[str]]]:
    """Each line that holds a text, with the lines below it, but for comments."""
    start = 0
    block: list[str] = []
    for number, line in enumerate(map(str.strip, raw_lines(source.path, source.encoding)), 1):
        if not line or (block and line[:8].lower() == "comment:"):
            continue
        if not block or "\t" in line or '"' in line or _MARKER.search(line):
            if block:
                yield start, block
            start, block = number, []
        block.append(line)
    if block:
        yield start, block


def _cells(line: str) -> tuple[str | None, str, list[str]]:
    """The id, the text and any label in a line. The label follows the text, or replaces the id."""
    if "\t" not in line and (match := re.match(r"\d+([,;])[^\d\s]", line)):
        with suppress(csv.Error):
            line = "\t".join(next(csv.reader([line], delimiter=match[1])))
    first, tab, rest = line.partition("\t")
    if not tab or _MARKER.search(first):
        match = re.fullmatch(r'(\d+|[^\s"<]+(?=\s+"))\s+(.*)', line, re.DOTALL)
        first, rest = match.groups() if match else ("", line)
    rest = rest.strip()
    markers = list(_MARKER.finditer(rest))
    if not markers:
        raise InputError(f'expected an id, a tab and "… <e1>…</e1> …", got {line[:60]!r}')
    text, after = rest[: markers[-1].end()], rest[markers[-1].end() :]
    quoted = text[0] == '"' and (
        re.fullmatch(r'(.*?)" *(?:\t(.*))?', after, re.DOTALL)
        or re.fullmatch(r'(.*)"[ ,;]+(\S+\(e[12], ?e[12]\)|other|no_relation)', after, re.I)
    )
    if quoted:
        text, others = text[1:] + quoted[1], quoted[2] or ""
    else:
        ending, _, others = after.partition("\t")
        text += ending
    cells = [cell.strip().strip('"') for cell in others.split("\t")]
    labels = [cell for cell in cells if cell and cell[:8].lower() != "comment:"]
    if looks_like_label(first):
        return None, text, [first.strip(), *labels]
    return first.strip() or None, text, labels


def read_marked_csv(source: Source) -> Records:
    """A table with tabs and no header is laid out as SemEval's lines are."""
    first = _first_line(source)
    return read_semeval(source) if "\t" in first and _MARKER.search(first) else _read_table(source)


def _read_table(source: Source) -> Records:
    def read(row: dict[str, str]) -> Record:
        text, label = first_of(row, TEXT_COLUMNS).strip(), first_of(row, LABEL_COLUMNS).strip()
        record = _marked(text, label, *(row.get(f"e{n}_type", "").strip() for n in (1, 2)))
        record.id = row.get("id", "").strip() or None
        return record

    rows = read_csv(source.path, [TEXT_COLUMNS, LABEL_COLUMNS], encoding=source.encoding)
    return source.each(rows, read)


def link_pair(record: Record, e1: Entity | None, label: Any, e2: Entity | None) -> None:
    """Link the pair of a one-pair record. With no label, the pair is not annotated."""
    if label is not None and label != "":
        record.link(*directed(e1, label, e2))


def _marked(marked: str, label: str, *types: str) -> Record:
    parts = _MARKER.split(marked)
    names = [name.lower() for name in parts[1::2]]
    if sorted(names) != ["/e1", "/e2", "e1", "e2"]:
        found = " ".join(f"<{name}>" for name in names[:10]) or "none"
        raise InputError(f"the text needs <e1>, </e1>, <e2> and </e2> once each; it has {found}")
    text, at = parts[0], {}
    for name, part in zip(names, parts[2::2], strict=True):
        at[name] = len(text)
        text += part[1:] if text.endswith(" ") and part.startswith(" ") else part
    record = Record(text, complete=False)
    e1, e2 = (
        record.add_entity(at[name], at["/" + name], type)
        for name, type in zip(("e1", "e2"), types or ("", ""), strict=True)
    )
    link_pair(record, e1, label, e2)
    return record
