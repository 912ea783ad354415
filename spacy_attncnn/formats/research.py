"""The tokenized JSON of research corpora: TACRED, OpenNRE, SpERT and DocRED."""

from itertools import accumulate, product
from typing import Any

from spacy.training.iob_utils import iob_to_biluo, tags_to_entities

from ..errors import InputError
from .marked import link_pair
from .reader import Source
from .record import Entity, Record, look_up

_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}


def read_tacred(item: dict[str, Any], source: Source) -> Record:
    record = _sentence(item["token"], id=item.get("id"), complete=False)
    head, tail = (
        record.add_tokens(item[f"{role}_start"], item[f"{role}_end"] + 1, item.get(f"{role}_type"))
        for role in ("subj", "obj")
    )
    link_pair(record, head, item["relation"], tail)
    return record


def read_opennre(item: dict[str, Any], source: Source) -> Record:
    if "text" in item:
        record = Record(item["text"], complete=False)
    else:
        record = _sentence(item["token"], complete=False)
    add = record.add_entity if "text" in item else record.add_tokens
    head, tail = (add(*_two(item[role]["pos"]), item[role].get("type")) for role in "ht")
    link_pair(record, head, item["relation"], tail)
    return record


def read_spert(item: dict[str, Any], source: Source) -> Record:
    record = _sentence(item["tokens"], id=item.get("orig_id"), complete="relations" in item)
    if "entities" in item:
        spans = [(span["type"], span["start"], span["end"]) for span in item["entities"]]
    elif len(item["tags"]) == len(item["tokens"]):
        found = tags_to_entities(iob_to_biluo(item["tags"]))
        spans = [(type, start, last + 1) for type, start, last in found]
    else:
        raise InputError(f"it has {len(item['tags'])} tags for {len(item['tokens'])} tokens")
    entities = [record.add_tokens(start, end, type) for type, start, end in spans]
    for relation in item.get("relations", []):
        head, tail = look_up(entities, relation["head"]), look_up(entities, relation["tail"])
        record.link(head, relation["type"], tail)
    return record


def read_docred(item: dict[str, Any], source: Source) -> Record:
    """A label joins two entities. It goes to their nearest mentions in each sentence that they
    share (its evidence, if it has any there), or else in the document. Their other mentions are
    unknown.
    """
    record = Record.from_tokens(item["sents"], id=item.get("title"), complete="labels" in item)
    entities = docred_mentions(item, record)
    for label in item.get("labels", []):
        heads, tails = look_up(entities, label["h"]), look_up(entities, label["t"])
        pairs = [(h, t) for h, t in product(heads, tails) if h[:2] != t[:2]]
        pairs.sort(key=lambda pair: -max(pair[0].start - pair[1].end, pair[1].start - pair[0].end))
        nearest = {heads[h]: (h, t) for h, t in pairs if heads[h] == tails[t]}
        cited = [nearest[i] for i in label.get("evidence", []) if i in nearest]
        source.note("labels join entities that share no sentence", bool(pairs) and not nearest)
        source.note("labels join a mention to itself and were left out", not pairs)
        for head, tail in cited or list(nearest.values()) or pairs[-1:]:
            record.link(head, label["r"], tail)
        record.unknown += pairs
    return record


def docred_mentions(item: dict[str, Any], record: Record) -> list[dict[Entity, int]]:
    """Add the mentions to the record. Gives each entity's mentions, with their sentences."""
    firsts = list(accumulate(map(len, item["sents"]), initial=0))
    entities: list[dict[Entity, int]] = []
    for mentions in item["vertexSet"]:
        entities.append({})
        for mention in mentions:
            sentence, (start, end) = mention["sent_id"], mention["pos"]
            if not (
                0 <= sentence < len(item["sents"])
                and 0 <= start < end <= len(item["sents"][sentence])
            ):
                raise InputError(
                    f"a mention at tokens {start} to {end} is not in sentence {sentence}"
                )
            first = firsts[sentence]
            entities[-1][record.add_tokens(first + start, first + end, mention["type"])] = sentence
    return entities


def _two(position: Any) -> tuple[int, int]:
    start, end = position
    return start, end


def _sentence(tokens: Any, **fields: Any) -> Record:
    if isinstance(tokens, list):
        tokens = [_BRACKETS.get(token, token) for token in tokens]
    return Record.from_tokens([tokens], **fields)
