"""Wiki80, CORE, FIRE, WebRED and GAP on our labels, each for those that it really covers."""

import csv
import json
import re
from collections.abc import Iterator
from pathlib import Path

from .passage import Passage
from .texts import Offsets, detokenize, open_text

_NAMED = {
    "author": "author",
    "cast member": "cast_member",
    "chief executive officer": "chief_executive_officer",
    "child": "child",
    "country of citizenship": "country_of_citizenship",
    "country of origin": "country_of_origin",
    "date of birth": "date_of_birth",
    "date of death": "date_of_death",
    "developer": "developer",
    "director": "director",
    "educated at": "educated_at",
    "employer": "employer",
    "founded by": "founded_by",
    "head of government": "head_of_government",
    "head of state": "head_of_state",
    "headquarters location": "headquarters_location",
    "inception": "inception",
    "located in the administrative territorial entity": "located_in",
    "manufacturer": "developer",
    "member of political party": "member_of_political_party",
    "member of sports team": "member_of_sports_team",
    "owned by": "owned_by",
    "parent organization": "parent_organization",
    "participant of": "participant_in",
    "performer": "performer",
    "place of birth": "place_of_birth",
    "place of death": "place_of_death",
    "record label": "record_label",
    "residence": "residence",
    "sibling": "sibling",
    "spouse": "spouse",
}
_NAMED_TURNED = {
    "contains administrative territorial entity": "located_in",
    "father": "child",
    "mother": "child",
    "owner of": "owned_by",
    "participating team": "participant_in",
    "subsidiary": "parent_organization",
}
"""Wikidata's names for properties, as Wiki80 and WebRED have them."""
_FAMILY = "child", "sibling", "spouse"
_OWNERSHIP = "acquired_by", "parent_organization", "owned_by"
_CORE = {
    "acquired_by": "acquired_by",
    "brand_of": "owned_by",
    "subsidiary_of": "parent_organization",
}
_CORE_UNOWNED = {"client_of", "collaboration", "competitor_of", "regulated_by", "traded_on"}
_NOT_YET = re.compile(
    r"\b(will|would|could|may|agree\w*|announc\w*|plan\w*|propos\w*|pending|inten[dt]\w*|bid|"
    r"offer\w*|talks|to (acquire|buy|purchase|sell))\b",
    re.IGNORECASE,
)
"""CORE and FIRE count a deal that is only announced, which we do not."""


def wiki80(data: Path) -> Iterator[Passage]:
    with open_text(data / "wiki80/wiki80.txt") as file:
        for item in map(json.loads, file):
            text, tokens = detokenize(item["token"])
            head, tail = (_extent(tokens, *item[role]["pos"]) for role in "ht")
            yield _one_pair(text, head, item["relation"], tail, holds=True)


def webred(data: Path) -> Iterator[Passage]:
    with open_text(data / "webred/webred_5.jsonl") as file:
        for item in map(json.loads, file):
            text, at = "", {}
            for plain, role, name in re.findall(
                r"(.*?)(?:(SUBJ|OBJ)\{(.*?)\}|$)", " ".join(item["sentence"].split())
            ):
                at[role] = len(text + plain), len(text + plain + name)
                text += plain + name
            share = item["num_pos_raters"] / item["num_raters"]
            if {"SUBJ", "OBJ"} <= at.keys() and not 0.25 < share < 0.75:
                name = item["relation_name"]
                yield _one_pair(text, at["SUBJ"], name, at["OBJ"], holds=share > 0.5)


def core(data: Path) -> Iterator[Passage]:
    with open_text(data / "core/train.json") as file:
        items = json.load(file)
    for item in items:
        text, tokens = detokenize(item["context"])
        pair = [_extent(tokens, item[f"e{n}_start"], item[f"e{n}_end"] + 1) for n in (1, 2)]
        head, tail = pair[::-1] if item["invert_relation"] else pair
        passage = Passage(text)
        if item["relation"] in _CORE and not _NOT_YET.search(text):
            passage.facts = [(head, _CORE[item["relation"]], tail)]
            passage.absent = [(tail, label, head) for label in _OWNERSHIP]
        elif item["relation"] in _CORE_UNOWNED:
            passage.absent = [(a, label, b) for a, b in (pair, pair[::-1]) for label in _OWNERSHIP]
        yield passage


def fire(data: Path) -> Iterator[Passage]:
    for split in "train", "dev", "test":
        with open_text(data / f"fire/fire_{split}.json") as file:
            items = json.load(file)
        for item in items:
            text, tokens = detokenize(item["tokens"])
            spans = [_extent(tokens, e["start"], e["end"]) for e in item["entities"]]
            passage = Passage(text, covered=["employer"])
            for relation in item["relations"]:
                head, tail = spans[relation["head"]], spans[relation["tail"]]
                is_company = item["entities"][relation["tail"]]["type"] == "Company"
                if relation["type"] == "Employeeof":
                    passage.facts.append((head, "employer", tail))
                elif relation["type"] == "Subsidiaryof" and not _NOT_YET.search(text):
                    passage.facts.append((head, "owned_by", tail))
                elif relation["type"] == "ActionBuy" and is_company and not _NOT_YET.search(text):
                    passage.facts.append((tail, "acquired_by", head))
            yield passage


def gap(data: Path) -> list[str]:
    """Its text alone: Wikipedia passages that are rich in people and pronouns."""
    with open_text(data / "gap/gap-development.tsv") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [row["Text"].replace("``", '"').replace("''", '"') for row in rows]


def _extent(tokens: list[Offsets], start: int, end: int) -> Offsets:
    return tokens[start][0], tokens[end - 1][1]


def _one_pair(text: str, head: Offsets, name: str, tail: Offsets, *, holds: bool) -> Passage:
    label = (_NAMED | _NAMED_TURNED).get(name)
    if label is None:
        return Passage(text)
    if name in _NAMED_TURNED:
        head, tail = tail, head
    if not holds:
        return Passage(text, absent=[(head, label, tail)])
    others = _FAMILY if label in _FAMILY else [label]
    absent = [(a, other, b) for a, b in ((head, tail), (tail, head)) for other in others]
    return Passage(text, [(head, label, tail)], absent=absent)
