"""The tokenized JSON of research corpora: TACRED, OpenNRE, SpERT and DocRED."""

from itertools import accumulate
from typing import Any

from spacy.training.iob_utils import iob_to_biluo, tags_to_entities

from ..errors import InputError
from .counting import holds
from .marked import link_pair
from .mentions import link_mentions
from .reader import Source
from .record import Entity, Record, look_up, type_of
from .source import first_of
from .spans import add_each, add_relations, add_spans

_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_TOKEN_KEYS = "token", "tokens"
_LABEL_KEYS = "relation", "label"


def read_tacred(item: dict[str, Any], source: Source) -> Record:
    record = _sentence(first_of(item, _TOKEN_KEYS), id=item.get("id"), complete=False)
    head, tail = (
        record.add_tokens(item[f"{role}_start"], item[f"{role}_end"] + 1, item.get(f"{role}_type"))
        for role in ("subj", "obj")
    )
    link_pair(record, head, first_of(item, _LABEL_KEYS), tail)
    return record


def read_opennre(item: dict[str, Any], source: Source) -> Record:
    spans = [dict(zip(("start", "end"), item[role]["pos"], strict=True)) for role in "ht"]
    for span, role in zip(spans, "ht", strict=True):
        span["type"] = type_of(item[role])
    if "text" in item:
        record = Record(item["text"], complete=False)
        names = [item[role].get("name") for role in "ht"]
        for span, name in zip(spans, names, strict=True):
            # A name need not be the entity's text. Where it is, it vouches for the offsets.
            if name and any(
                holds(record.text, span["start"], span["end"] + n, name) for n in (0, 1)
            ):
                span["text"] = name
        head, tail = add_spans(record, source, spans)
    else:
        record = _sentence(first_of(item, _TOKEN_KEYS), complete=False)
        head, tail = (record.add_tokens(**span) for span in spans)
    link_pair(record, head, first_of(item, _LABEL_KEYS), tail)
    return record


def read_spert(item: dict[str, Any], source: Source) -> Record:
    relations = item.get("relations")
    record = _sentence(
        item["tokens"], id=item.get("orig_id"), complete=relations is not None, deliberate=True
    )
    if "entities" in item:
        spans = item["entities"]
    elif len(item["tags"]) == len(item["tokens"]):
        found = tags_to_entities(iob_to_biluo(item["tags"]))
        spans = [{"type": type, "start": start, "end": last + 1} for type, start, last in found]
    else:
        raise InputError(f"it has {len(item['tags'])} tags for {len(item['tokens'])} tokens")
    entities = add_each(
        record, source, spans, lambda s: record.add_tokens(s["start"], s["end"], type_of(s))
    )
    add_relations(record, source, relations or [], spans, entities)
    return record


def read_docred(item: dict[str, Any], source: Source) -> Record:
    labels = item.get("labels")
    record = Record.from_tokens(
        item["sents"], id=item.get("title"), complete=labels is not None, deliberate=True
    )
    entities = docred_mentions(item, record, source)
    for label in labels or []:
        with source.part(record):
            heads, tails = look_up(entities, label["h"]), look_up(entities, label["t"])
            link_mentions(record, source, heads, label["r"], tails, label.get("evidence", []))
    return record


def docred_mentions(
    item: dict[str, Any], record: Record, source: Source
) -> list[dict[Entity, int]]:
    """Add the mentions to the record. Gives each entity's mentions, with their sentences."""
    sentences = item["sents"]
    firsts = list(accumulate(map(len, sentences), initial=0))

    def add(mention: dict[str, Any]) -> Entity | None:
        number, (start, end) = mention["sent_id"], mention["pos"]
        if not (0 <= number < len(sentences) and 0 <= start <= end <= len(sentences[number])):
            raise InputError(f"a mention at tokens {start} to {end} is not in sentence {number}")
        return record.add_tokens(firsts[number] + start, firsts[number] + end, type_of(mention))

    return [
        {
            entity: mention["sent_id"]
            for mention, entity in zip(group, add_each(record, source, group, add), strict=True)
            if entity
        }
        for group in item["vertexSet"]
    ]


def _sentence(tokens: Any, **fields: Any) -> Record:
    if isinstance(tokens, list):
        tokens = [_BRACKETS.get(token, token) for token in tokens]
    return Record.from_tokens([tokens], **fields)
