"""Label Studio's full JSON export."""

import re
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from typing import Any

from ..errors import InputError
from .counting import by_quotes
from .reader import Source
from .record import Entity, Record, look_up
from .source import located, read_json
from .spans import add_spans

UNLABELLED = "related"
_ADDRESS = re.compile(
    r"(?:[a-z][\w+.-]*://|/(?:storage-)?data/)\S+"
    r"|(?:(?:[a-z][\w+.-]*://|/|[a-z]:\\)[^\n]*|\S*[/\\]\S*)\.(?:txt|text|md|html?|json)(?:\?\S*)?",
    re.IGNORECASE,
)
_LONGEST_ADDRESS = 2048


def read_labelstudio(task: dict[str, Any], source: Source) -> list[Record]:
    if "data" not in task:
        raise InputError(
            "this is Label Studio's JSON-MIN export, which holds no relations. Export the project "
            "again in the full JSON format"
        )
    annotations = [a for a in _annotations(task) if not a.get("was_cancelled")]
    source.note("cancelled annotations were left out", len(_annotations(task)) - len(annotations))
    source.note("tasks with no annotation were left out", not annotations)
    chosen = [a for a in annotations if a.get("ground_truth")] or annotations
    chosen = sorted(chosen, key=lambda a: a.get("updated_at") or a.get("created_at") or "")
    latest = {str(a.get("completed_by") or f"no. {n}"): a for n, a in enumerate(chosen)}
    source.note(
        "annotations gave way to a ground truth, or to their annotator's latest",
        len(annotations) - len(latest),
    )
    return [_record(task, a["result"], annotator, source) for annotator, a in latest.items()]


def _annotations(task: dict[str, Any]) -> list[dict[str, Any]]:
    return task.get("annotations") or task.get("completions") or []


def _record(task: dict[str, Any], results: list[dict], annotator: str, source: Source) -> Record:
    regions = _regions(results)
    relations = [r for r in results if r["type"] == "relation"]
    others = len(results) - len(regions) - len(relations)
    source.note("results that are neither text spans nor relations were left out", others)
    text = _text(task["data"], regions, source)
    record = Record(text, id=task.get("id"), annotator=annotator)
    spans = [
        region["value"] | {"label": type, "id": region.get("id")}
        for region in regions
        for type in _types(region["value"]) or [None]
    ]
    entities: dict[Any, Entity | None] = {}
    for span, entity in zip(spans, add_spans(record, source, spans), strict=True):
        entities.setdefault(span["id"], entity)
    for relation in relations:
        with source.part(record):
            _link(record, relation, entities, source)
    return record


def _regions(results: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The spans of a text. A taxonomy marks spans too, or else describes one that is labelled."""
    for result in results:
        value = result.get("value") or {}
        if result["type"] in ("hypertextlabels", "paragraphlabels") or "startOffset" in value:
            in_paragraph = result["type"] == "paragraphlabels" or str(value.get("start")).isdigit()
            raise InputError(
                f"this is a {'Paragraphs' if in_paragraph else 'HyperText'} project, whose offsets "
                "do not count in one plain text. Only projects with a <Text> tag can be converted"
            )
    regions = [r for r in results if r["type"] == "labels"]
    labelled = {region.get("id") for region in regions}
    return regions + [
        r
        for r in results
        if r["type"] == "taxonomy" and "start" in r["value"] and r.get("id") not in labelled
    ]


def _types(value: dict[str, Any]) -> list[Any]:
    types = value.get("labels") or [path[-1] for path in value.get("taxonomy") or []]
    return [types] if isinstance(types, str) else types


def _link(record: Record, relation: dict[str, Any], entities: dict, source: Source) -> None:
    pair = look_up(entities, relation["from_id"]), look_up(entities, relation["to_id"])
    ways = {"right": [pair], "left": [pair[::-1]], "bi": [pair, pair[::-1]]}
    direction = relation.get("direction", "right").lower()
    if direction not in ways:
        raise InputError(f"a direction must be right, left or bi, got {direction!r}")
    labels = relation.get("labels") or []
    if not isinstance(labels, list):
        raise InputError(f"a relation's labels must be a list, got {labels!r}")
    source.note(f"relations had no label and were named {UNLABELLED!r}", not labels)
    for label in labels or [UNLABELLED]:
        for head, tail in ways[direction]:
            record.link(head, label, tail)


def _text(data: dict[str, Any], regions: list[dict[str, Any]], source: Source) -> str:
    """The export does not say which field was shown. Go by this task, and then by the others."""
    fields = _text_fields(data, regions)
    if len(fields) > 1:
        fields = [name for name in _usual_fields(source) if name in fields][:1] or fields
    if not fields or (regions and len(fields) > 1):
        raise InputError(
            f"cannot tell which of {list(data)} holds the text; name that field 'text'"
        )
    text = max((data[name] for name in fields), key=len)
    if len(text) <= _LONGEST_ADDRESS and _ADDRESS.fullmatch(text.strip()):
        raise InputError(
            f"the task holds an address and not its text: {text!r}. Label Studio does not export "
            "a text that it loads from a file or URL. Put each text in the place of its address"
        )
    return text


def _text_fields(data: dict[str, Any], regions: list[dict[str, Any]]) -> list[str]:
    """The fields that may have been shown: those that hold the quoted spans, best by name."""
    names = {region.get("to_name") for region in regions}
    if len(names) > 1:
        raise InputError(f"the task annotates several texts ({', '.join(sorted(map(str, names)))})")
    fields = [key for key, value in data.items() if isinstance(value, str)]
    if len(fields) > 1:
        values = [region["value"] for region in regions]
        fields = (
            [key for key in fields if _fits(data[key], values)]
            or [
                key
                for key in fields
                if any(v.get("text") and _fits(data[key], [v]) for v in values)
            ]
            or fields
        )
    return [key for key in (*names, "text") if key in fields][:1] or fields


def _fits(text: str, values: list[dict[str, Any]]) -> bool:
    with suppress(InputError, KeyError):
        by_quotes(text, [(v["start"], v["end"], v["text"]) for v in values if v.get("text")])
        return True
    return False


@lru_cache(maxsize=1)
def _usual_fields(source: Source) -> list[str]:
    """The fields that tasks of this file are known to show, the commonest first."""
    counts: Counter[str] = Counter()
    for _, task in read_json(source.path, encoding=source.encoding):
        # A task that is broken is reported when its turn comes.
        with suppress(InputError), located(source.path):
            for annotation in _annotations(task):
                regions = _regions(annotation["result"])
                if regions and len(fields := _text_fields(task["data"], regions)) == 1:
                    counts.update(fields)
    return [name for name, _ in counts.most_common()]
