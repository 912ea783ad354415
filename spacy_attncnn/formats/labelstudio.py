"""Label Studio's full JSON export."""

from typing import Any

from ..errors import InputError
from .counting import by_quotes
from .reader import Source
from .record import Entity, Record, look_up

UNLABELLED = "related"


def read_labelstudio(task: dict[str, Any], source: Source) -> Record | None:
    if "data" not in task:
        raise InputError(
            "this is Label Studio's JSON-MIN export, which holds no relations. Export the project "
            "again in the full JSON format"
        )
    annotations = [a for a in task["annotations"] if not a.get("was_cancelled")]
    source.note("cancelled annotations were left out", len(task["annotations"]) - len(annotations))
    if not annotations:
        source.note("tasks with no annotation were left out")
        return None
    source.note("annotations gave way to their task's ground truth or latest", len(annotations) - 1)
    results = max(
        reversed(annotations),
        key=lambda a: (
            bool(a.get("ground_truth")),
            a.get("updated_at") or a.get("created_at") or "",
        ),
    )["result"]
    regions = [r for r in results if r["type"] == "labels"]
    relations = [r for r in results if r["type"] == "relation"]
    others = len(results) - len(regions) - len(relations)
    source.note("results that are neither text spans nor relations were left out", others)

    record = Record(_text(task["data"], regions), id=task.get("id"))
    values = [region["value"] for region in regions]
    count = by_quotes(record.text, [(v["start"], v["end"], v.get("text")) for v in values])
    entities: dict[Any, Entity | None] = {}
    for region, value in zip(regions, values, strict=True):
        for label in value.get("labels") or [None]:
            entity = record.add_entity(count(value["start"]), count(value["end"]), label)
            entities.setdefault(region.get("id"), entity)
    for relation in relations:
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
    return record


def _text(data: dict[str, Any], regions: list[dict[str, Any]]) -> str:
    """The export does not say which field was shown, so go by its name, or by the quoted spans."""
    names = {region.get("to_name") for region in regions}
    if len(names) > 1:
        raise InputError(f"the task annotates several texts ({', '.join(sorted(map(str, names)))})")
    texts = {key: value for key, value in data.items() if isinstance(value, str)}
    quotes = [(region["value"].get("text") or "").strip() for region in regions]
    fitting = [key for key, text in texts.items() if all(q in text for q in quotes)] or list(texts)
    for key in *names, "text":
        if key in fitting:
            return texts[key]
    if len(fitting) != 1:
        raise InputError(f"cannot tell which of {fitting} holds the text; name that field 'text'")
    return texts[fitting[0]]
