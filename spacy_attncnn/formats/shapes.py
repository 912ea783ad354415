"""Tell the format of JSON records by their shape. A key that one format uses proves nothing."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from ..errors import InputError
from .columns import pair_columns

VOTES = 50
"""Records that decide a file's format."""
STRANGERS = 200
"""Records of no known shape after which the rest of a file is not looked at."""

Item = dict[str, Any]


def _has(item: Any, **kinds: type) -> bool:
    return isinstance(item, dict) and all(isinstance(item.get(k), t) for k, t in kinds.items())


def _lists(item: Item, key: str, *fields: str) -> bool:
    """Whether it has a list under `key`, in which some object has all these fields."""
    values = item[key] if isinstance(item.get(key), list) else []
    return any(isinstance(value, dict) and value.keys() >= {*fields} for value in values)


def _is_spert(item: Item) -> bool:
    """Beside a text, the entities count tokens only if none runs past the last."""
    if not _has(item, tokens=list) or not all(isinstance(word, str) for word in item["tokens"]):
        return False
    if not _has(item, entities=list):
        return _has(item, tags=list) and "spans" not in item
    ends = [span["end"] for span in item["entities"] if _has(span, end=int, type=str)]
    return not _has(item, text=str) or bool(ends) and max(ends) <= len(item["tokens"])


def _is_fewrel(item: Item) -> bool:
    sentences = [
        item,
        *(s for value in item.values() if isinstance(value, list) for s in value[:3]),
    ]
    return any(_has(sentence, tokens=list, h=list, t=list) for sentence in sentences)


def _is_doccano(item: Item) -> bool:
    if not _has(item, entities=list) or _lists(item, "relations", "head"):
        return False
    return (
        _lists(item, "entities", "start_offset")
        or (_lists(item, "relations", "from_id") and not _lists(item, "entities", "start"))
        or (_has(item, Comments=list) and not item["entities"])
    )


def _is_prodigy(item: Item) -> bool:
    if _lists(item, "relations", "child") or _lists(item, "relations", "child_span"):
        return "text" in item
    marks = _has(item, spans=list) or item.get("answer") in ("accept", "reject", "ignore")
    return marks and "entities" not in item


_SHAPES: dict[str, Callable[[Item], bool]] = {
    "uima": lambda item: "%FEATURE_STRUCTURES" in item,
    "bioc": lambda item: (
        _lists(item, "passages", "offset")
        or any(_lists(item, key, "passages") for key in ("documents", "PubTator3"))
    ),
    "labelstudio": lambda item: (
        _has(item, data=dict, annotations=list)
        or _lists(item, "annotations", "result")
        or ("annotation_id" in item and not {"entities", "spans"} & item.keys())  # JSON-MIN
    ),
    "docred": lambda item: _has(item, vertexSet=list, sents=list),
    "dygie": lambda item: (
        _has(item, sentences=list)
        and {type(sentence) for sentence in item["sentences"]} == {list}
        and not _lists(item, "entities")
    ),
    "ubiai": lambda item: (
        _has(item, document=str, tokens=list)
        and (_lists(item, "tokens", "entityLabel") or not (item["tokens"] or "entities" in item))
    ),
    "tacred": lambda item: (
        "subj_start" in item and (_has(item, token=list) or _has(item, tokens=list))
    ),
    "opennre": lambda item: _has(item, h=dict, t=dict),
    "doccano": _is_doccano,
    "spert": _is_spert,
    "prodigy": _is_prodigy,
    "jsonl": lambda item: _has(item, text=str, entities=list) and bool(item["entities"]),
    "fewrel": _is_fewrel,
    "columns": lambda item: "entities" not in item and pair_columns(item) is not None,
}


def json_format(items: Iterable[Any]) -> str | None:
    """The commonest format among the first records that show one. Broken records show none."""
    votes: Counter[str] = Counter()
    fallback, strangers = None, 0
    for item in items:
        shapes = _SHAPES.items() if isinstance(item, dict) else ()
        if format := next((name for name, fits in shapes if fits(item)), None):
            votes[format] += 1
        elif isinstance(item, dict) and "entities" in item:
            fallback = "jsonl"  # a text without entities looks the same in several formats
        elif _has(item, _views=dict):
            raise InputError("this is the legacy UIMA CAS JSON. Export as UIMA CAS JSON 0.4.0.")
        else:
            strangers += isinstance(item, dict)
        if votes.total() == VOTES or strangers == STRANGERS:
            break
    # With no object at all, any reader of JSON will say what is wrong.
    return votes.most_common(1)[0][0] if votes else fallback if strangers else "jsonl"
