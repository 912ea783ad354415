"""One pair per record, marked in the text as <e1>…</e1> and <e2>…</e2>: SemEval, and CSV."""

import re

from ..errors import InputError
from .reader import Records, Source
from .record import NO_RELATION, Entity, Record
from .source import filled_lines, first_of, located, place, read_csv

TEXT_COLUMNS = "text", "sentence"
LABEL_COLUMNS = "label", "relation"
SEMEVAL_LINE = re.compile(r"(\S+)\s+(.*</?e[12]>.*)", re.IGNORECASE | re.DOTALL)
_MARKER = re.compile(r"<(/?e[12])>", re.IGNORECASE)
_DIRECTION = re.compile(r"\(\s*e([12])\s*,\s*e([12])\s*\)$", re.IGNORECASE)


def read_semeval(source: Source) -> Records:
    path = source.path
    record, start = None, 0
    for number, line in filled_lines(path):
        if line.lower().startswith("comment:") and record:
            continue
        match = SEMEVAL_LINE.fullmatch(line)
        if match and record:
            yield start, record
        with located(place(path, number)):
            if match:
                text = match[2][1:-1] if match[2][0] == match[2][-1] == '"' else match[2]
                record, start = _unmark(text), number
                record.id = match[1]
            elif record and not record.links and not re.search(r'[\t"]', line):
                link_pair(record, record.entities[0], line, record.entities[1])
            else:
                raise InputError(f'expected an id, a tab and "… <e1>…</e1> …", got {line[:60]!r}')
    if record:
        yield start, record


def read_marked_csv(source: Source) -> Records:
    path = source.path
    for number, row in read_csv(path, [TEXT_COLUMNS, LABEL_COLUMNS]):
        with located(place(path, number)):
            if isinstance(row, InputError):
                raise row
            types = (row.get(f"e{n}_type", "").strip() for n in (1, 2))
            record = _unmark(first_of(row, TEXT_COLUMNS).strip(), *types)
            record.id = row.get("id", "").strip() or None
            if label := first_of(row, LABEL_COLUMNS).strip():
                link_pair(record, record.entities[0], label, record.entities[1])
        yield number, record


def link_pair(record: Record, e1: Entity, label: str, e2: Entity) -> None:
    """Move a direction such as `(e2,e1)` out of the label, into head and tail."""
    if match := _DIRECTION.search(label):
        if match[1] == match[2]:
            raise InputError(f"the label {label!r} needs (e1,e2) or (e2,e1)")
        label, (e1, e2) = label[: match.start()], (e1, e2) if match[1] == "1" else (e2, e1)
    elif re.search(r"\(\s*e[12]", label, re.IGNORECASE):
        raise InputError(f"the label {label!r} needs (e1,e2) or (e2,e1) at its end")
    record.link(e1, NO_RELATION if label == "NA" else label, e2)


def _unmark(marked: str, *types: str) -> Record:
    parts = _MARKER.split(marked)
    names = [name.lower() for name in parts[1::2]]
    if sorted(names) != ["/e1", "/e2", "e1", "e2"]:
        found = " ".join(f"<{name}>" for name in names) or "none"
        raise InputError(f"the text needs <e1>, </e1>, <e2> and </e2> once each; it has {found}")
    text, at = parts[0], {}
    for name, part in zip(names, parts[2::2], strict=True):
        at[name] = len(text)
        text += part[1:] if text.endswith(" ") and part.startswith(" ") else part
    record = Record(text, complete=False)
    for name, type in zip(("e1", "e2"), types or ("", ""), strict=True):
        record.add_entity(at[name], at["/" + name], type)
    return record
