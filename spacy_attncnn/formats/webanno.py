"""WebAnno TSV 3, as INCEpTION exports it. Offsets are UTF-16.

A relation stands in the row of its tail, and names the row of its head.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from typing import NamedTuple

from ..errors import InputError
from .inception import Annotation, add_annotations, is_custom
from .quotes import Quotes
from .reader import Records, Source
from .record import Record
from .source import read_lines

WEBANNO_HEADER = re.compile(r"#FORMAT=WebAnno TSV (\S+)", re.IGNORECASE)
_LAYER = re.compile(r"#T_(SP|RL|CH)=([^|]+)\|?(.*)")
_ROW = re.compile(r"(\d+-\d+(?:\.\d+)?)\t(\d+)-(\d+)\t([^\t]*)\t?(.*)")
_NUMBERED = re.compile(r"((?:\\.|[^\\\[])*)(?:\[(\d+)(?:_(\d+))?\])?")
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b"}

End = tuple[str, str, str]
"""An end of a relation: a row's id, a layer, and the number that tells stacked spans apart."""


class Layer(NamedTuple):
    kind: str
    name: str
    columns: list[str]


class Row(NamedTuple):
    line: int
    id: str
    start: int
    end: int
    token: str
    cells: list[str]


def read_webanno(source: Source) -> Records:
    lines = [line.rstrip("\r\n") for line in read_lines(source.path, encoding=source.encoding)]
    return source.each([(0, lines)], lambda lines: _read_document(lines, source))


def _read_document(lines: list[str], source: Source) -> Record:
    header = WEBANNO_HEADER.match(next((line.strip() for line in lines if line.strip()), ""))
    if not header or not header[1].startswith("3"):
        raise InputError("expected '#FORMAT=WebAnno TSV 3.3' first. Export as WebAnno TSV v3.")
    layers: list[Layer] = []
    sentences: list[tuple[list[str], list[Row]]] = []
    for number, line in enumerate(lines, 1):
        if match := _LAYER.match(line.strip()):
            layers.append(Layer(match[1], match[2], match[3].split("|")))
        elif line.startswith("#Text="):
            if not sentences or sentences[-1][1]:
                sentences.append(([], []))
            sentences[-1][0].append(_unescape(line.removeprefix("#Text=").rstrip("\t")))
        elif (match := _ROW.match(line)) and sentences:
            cells = [cell.strip() for cell in match[5].rstrip().split("\t")]
            row = Row(number, match[1], int(match[2]), int(match[3]), match[4], cells)
            sentences[-1][1].append(row)
        elif line.strip() and not line.startswith("#"):
            raise InputError(f"line {number} is no '#Text=' and no token row: {line[:60]!r}")
    record, rows = _text([("\n".join(text), rows) for text, rows in sentences if rows])
    annotations = _annotations(layers, rows, record, source)
    add_annotations(record, annotations, source)
    return record


def _text(sentences: list[tuple[str, list[Row]]]) -> tuple[Record, list[Row]]:
    """The text, and the rows with offsets into it. The file omits what lay between sentences."""
    texts: list[str] = []
    starts, placed, at, last_end = [], [], 0, 0
    for text, rows in sentences:
        quotes, first = Quotes(text), rows[0].start
        gap = " " * (bool(texts) and first != last_end)
        at += len(gap)
        for row in rows:
            try:
                start, end = quotes.find(row.start - first, row.end - first, _unescape(row.token))
            except InputError as error:
                raise InputError(f"line {row.line} does not fit its '#Text=': {error}") from error
            placed.append(row._replace(start=at + start, end=at + end))
        texts += gap, text
        starts.append(at)
        at, last_end = at + len(text), max(row.end for row in rows)
    return Record("".join(texts), sentence_starts=starts if len(starts) > 1 else None), placed


def _annotations(
    layers: list[Layer], rows: list[Row], record: Record, source: Source
) -> list[Annotation]:
    spans: dict[tuple[str, object], Annotation] = {}
    in_row: dict[str, list[tuple[Annotation, str]]] = defaultdict(list)
    by_id = {row.id: row for row in rows}
    arrows: list[tuple[Annotation, End, End]] = []
    for row in rows:
        with source.part(record, row.line):
            for place, (layer, values) in enumerate(_stacked(layers, row)):
                if layer.kind == "CH":
                    source.note("tokens are in chains, which were left out")
                elif layer.kind == "RL":
                    head, head_number, tail_number = _parse(values[-1])
                    base = layer.columns[-1].removeprefix("BT_")
                    features = _features(layer.columns[:-1], values)
                    relation = Annotation(layer.name, features, line=row.line)
                    arrows.append(
                        (relation, (head, base, head_number), (row.id, base, tail_number))
                    )
                else:
                    number = _parse(_split(values[0], ";")[-1])[1]
                    features = _features(layer.columns, values)
                    new = Annotation(layer.name, features, row.start, row.end, line=row.line)
                    span = spans.setdefault((layer.name, number or (row.line, place)), new)
                    span.start, span.end = min(span.start, row.start), max(span.end, row.end)
                    in_row[row.id].append((span, number))
                    if span is new:
                        host = row.id, layer.name, number
                        arrows += ((a, host, end) for a, end in _slots(layer, values, row.line))

    def span_at(row: str, layer: str, number: str) -> Annotation | None:
        if layer.endswith(".type.Token") and row in by_id:  # tokens have no column of their own
            token = Annotation(layer, {}, by_id[row].start, by_id[row].end)
            return spans.setdefault((layer, row), token)
        found = [span for span, own in in_row[row] if own == number]
        found = found or [span for span, _ in in_row[row] if not number]
        # A relation may join spans of other layers than the header names.
        found = [s for s in found if s.layer == layer] or [s for s in found if is_custom(s.layer)]
        return found[0] if len(found) == 1 else None

    for relation, head_end, tail_end in arrows:
        relation.ends = span_at(*head_end), span_at(*tail_end)
    return [*spans.values(), *(relation for relation, _, _ in arrows)]


def _stacked(layers: list[Layer], row: Row) -> Iterator[tuple[Layer, tuple[str, ...]]]:
    """Each annotation in a row, with its value in each column of its layer."""
    if set(row.cells) <= {"_", ""}:
        return
    width, cells = sum(len(layer.columns) for layer in layers), iter(row.cells)
    if len(row.cells) != width:
        raise InputError(f"the header names {width} columns of annotation, not {len(row.cells)}")
    for layer in layers:
        columns = [_split(cell, "|") for cell in islice(cells, len(layer.columns))]
        if len({len(column) for column in columns if column != ["_"]}) > 1:
            raise InputError(f"the columns of {layer.name} have unequal numbers of values")
        for values in zip_longest(*columns, fillvalue="_"):
            if set(values) != {"_"}:
                yield layer, values


def _features(names: list[str], values: Sequence[str]) -> dict[str, str | None]:
    """Those that can hold a label: not slots, whose target column has a dotted name, or flags."""
    return {
        name: None if value in ("*", "_") else _unescape(value)
        for name, cell in zip(names, values, strict=False)
        if name and "." not in name and (value := _parse(cell)[0]) not in ("true", "false")
    }


def _slots(layer: Layer, values: Sequence[str], line: int) -> Iterator[tuple[Annotation, End]]:
    """A slot is a relation from its span to its target, with its role as the label."""
    for i, name in enumerate(layer.columns):
        if name.startswith("ROLE_"):
            for role, target in zip(*(_split(v, ";") for v in values[i : i + 2]), strict=True):
                row, number, _ = _parse(target)
                if row not in ("*", "_"):
                    slot = Annotation(layer.name, _features(["label"], [role]), line=line)
                    yield slot, (row, layer.columns[i + 1], number)


def _parse(value: str) -> tuple[str, str, str]:
    """`1-3[4_0]` gives the value and its two numbers, with "" for a 0 or for none."""
    match = _NUMBERED.fullmatch(value)
    if not match:
        return value, "", ""
    return match[1], (match[2] or "").lstrip("0"), (match[3] or "").lstrip("0")


def _split(cell: str, separator: str) -> list[str]:
    return re.findall(rf"(?:\\.?|[^\\{separator}])+", cell) or ["_"]


def _unescape(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text)
