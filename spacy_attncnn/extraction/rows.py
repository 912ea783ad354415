"""A relation as a flat row: the one schema of every tabular output."""

from bisect import bisect_left, bisect_right
from typing import TYPE_CHECKING, Any

import numpy as np
from spacy.tokens import Doc, Span

from ..pipeline.sentences import sentence_starts
from ..relations import ID_KEY, get_relations

if TYPE_CHECKING:
    import pyarrow

COLUMNS = {
    "doc_id": "string",
    "head": "string",
    "head_start": "int64",
    "head_end": "int64",
    "head_type": "string",
    "label": "string",
    "tail": "string",
    "tail_start": "int64",
    "tail_end": "int64",
    "tail_type": "string",
    "score": "float64",
    "sentence": "string",
}
EVIDENCE_MARGIN = 100
"""Tokens of a very long sentence to keep on each side of the pair."""
START_KEY = "attncnn_start"
"""User data of a piece of a long text: where in that text it starts."""
Row = dict[str, Any]


def doc_rows(doc: Doc) -> list[Row]:
    relations = get_relations(doc)
    if not relations:
        return []
    text, shift, rows = doc.text, doc.user_data.get(START_KEY, 0), []
    breaks = np.append(np.flatnonzero(sentence_starts(doc)), len(doc)).tolist()

    def entity_cells(span: Span) -> tuple[str, int, int, str]:
        start, end = span.start_char, span.end_char
        return text[start:end], shift + start, shift + end, span.label_

    for rel in relations:
        head, tail = rel.head, rel.tail
        start, end = min(head.start, tail.start), max(head.end, tail.end)
        start = max(breaks[max(bisect_right(breaks, start) - 1, 0)], start - EVIDENCE_MARGIN)
        sentence = doc[start : min(breaks[bisect_left(breaks, end)], end + EVIDENCE_MARGIN)]
        values = (
            doc.user_data[ID_KEY],
            *entity_cells(head),
            rel.label,
            *entity_cells(tail),
            round(rel.score, 4),
            text[sentence.start_char : sentence.end_char].strip(),
        )
        rows.append(dict(zip(COLUMNS, values, strict=True)))
    return rows


def to_table(rows: list[Row]) -> "pyarrow.Table":
    import pyarrow

    return pyarrow.Table.from_pylist(rows, pyarrow.schema(COLUMNS.items()))
