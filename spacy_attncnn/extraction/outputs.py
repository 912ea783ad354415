"""Write annotated Docs to a file, in the format that its suffix names."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from spacy.tokens import Doc
from spacy.util import minibatch

from ..errors import InputError, needs_extra
from ..pages.page import render
from ..training.corpus import write_docs
from .cleaning import Cleaned
from .rows import COLUMNS, Row, doc_rows, to_table

WHOLE_DOCS = ".spacy", ".html"
"""The outputs that hold a long text as one Doc."""
MANIFEST, DONE, INCOMPLETE = "_job.json", "_SUCCESS", "_INCOMPLETE"
"""The files of a cluster job's folder, beside its parts."""
FORMULA_STARTS = "=+-@"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

Writer = Callable[[Iterable[Doc], Path], None]


def all_rows(docs: Iterable[Doc]) -> Iterator[Row]:
    return (row for doc in docs for row in doc_rows(doc))


def _write_jsonl(docs: Iterable[Doc], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in all_rows(docs))


def _write_csv(docs: Iterable[Doc], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(COLUMNS)
        writer.writerows(map(_as_text, row.values()) for row in all_rows(docs))


def _as_text(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running the cell."""
    risky = isinstance(cell, str) and cell.lstrip().startswith(tuple(FORMULA_STARTS))
    return f"'{cell}" if risky or (isinstance(cell, str) and cell[:1] in ("\t", "\r")) else cell


def _write_parquet(docs: Iterable[Doc], path: Path) -> None:
    with needs_extra("parquet", "Writing Parquet"):
        from pyarrow.parquet import ParquetWriter

    with path.open("wb") as file, ParquetWriter(file, to_table([]).schema) as writer:
        for rows in minibatch(all_rows(docs), 20_000):
            writer.write_table(to_table(rows))


def _write_graphml(docs: Iterable[Doc], path: Path) -> None:
    """A node for each name and type, and an edge for each fact, with all of its evidence."""
    with needs_extra("graph", "Writing GraphML"):
        import networkx

    def clean(text: str) -> str:
        return Cleaned(_NOT_IN_XML.sub(" ", text)).text

    graph = networkx.MultiDiGraph()
    nodes: dict[tuple[str, str], str] = {}
    facts: dict[tuple[str, str, str], list[Row]] = {}
    for row in all_rows(docs):
        head, tail = (
            nodes.setdefault((clean(row[role]), clean(row[f"{role}_type"])), f"n{len(nodes)}")
            for role in ("head", "tail")
        )
        evidence = {key: row[key] for key in row if key not in ("label", "head_type", "tail_type")}
        facts.setdefault((head, clean(row["label"]), tail), []).append(evidence)
    for (name, type), node in nodes.items():
        graph.add_node(node, label=name, type=type)
    for number, ((head, label, tail), rows) in enumerate(facts.items()):
        score = max(row["score"] for row in rows)
        attributes = {"label": label, "score": score, "count": len(rows)}
        graph.add_edge(head, tail, f"e{number}", **attributes, evidence=json.dumps(rows))
    networkx.write_graphml(graph, path)


def _write_html(docs: Iterable[Doc], path: Path) -> None:
    path.write_text(render(docs), encoding="utf-8")


_WRITERS: dict[str, Writer] = {
    ".jsonl": _write_jsonl,
    ".csv": _write_csv,
    ".parquet": _write_parquet,
    ".graphml": _write_graphml,
    ".spacy": write_docs,
    ".html": _write_html,
}


def writer_for(path: Path) -> Writer:
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"Cannot write {path}: its name must end in one of {' '.join(_WRITERS)}")
    return _WRITERS[path.suffix.lower()]
