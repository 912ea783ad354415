"""A relation as a flat row: the one schema of every tabular output."""

from bisect import bisect_left, bisect_right
from typing import TYPE_CHECKING, Any

import numpy as np
from spacy.tokens import Doc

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
Row = dict[str, Any]


def doc_rows(doc: Doc) -> list[Row]:
    relations = get_relations(doc)
    if not relations:
        return []
    text, rows = doc.text, []
    breaks = np.append(np.flatnonzero(doc.to_array("SENT_START") == 1), len(doc)).tolist()
    for rel in relations:
        head, tail = rel.head, rel.tail
        start, end = min(head.start, tail.start), max(head.end, tail.end)
        start = max(breaks[max(bisect_right(breaks, start) - 1, 0)], start - EVIDENCE_MARGIN)
        sentence = doc[start : min(breaks[bisect_left(breaks, end)], end + EVIDENCE_MARGIN)]
        values = (
            doc.user_data[ID_KEY],
            *(text[head.start_char : head.end_char], head.start_char, head.end_char, head.label_),
            rel.label,
            *(text[tail.start_char : tail.end_char], tail.start_char, tail.end_char, tail.label_),
            round(rel.score, 4),
            text[sentence.start_char : sentence.end_char].strip(),
        )
        rows.append(dict(zip(COLUMNS, values, strict=True)))
    return rows


def to_table(rows: list[Row]) -> "pyarrow.Table":
    import pyarrow

    return pyarrow.Table.from_pylist(rows, pyarrow.schema(COLUMNS.items()))
