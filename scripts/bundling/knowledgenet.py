"""KnowledgeNet's folds 1 to 3, as training and the benchmark both read them."""

import json
from pathlib import Path

from .passage import Passage
from .texts import open_text, paragraphs

LABELS = {
    "CEO": "chief_executive_officer",
    "CHILD_OF": "child",
    "DATE_FOUNDED": "inception",
    "DATE_OF_BIRTH": "date_of_birth",
    "DATE_OF_DEATH": "date_of_death",
    "EDUCATED_AT": "educated_at",
    "EMPLOYEE_OR_MEMBER_OF": "employer",
    "FOUNDED_BY": "founded_by",
    "HEADQUARTERS": "headquarters_location",
    "NATIONALITY": "country_of_citizenship",
    "PLACE_OF_BIRTH": "place_of_birth",
    "PLACE_OF_RESIDENCE": "residence",
    "POLITICAL_AFFILIATION": "member_of_political_party",
    "SPOUSE": "spouse",
    "SUBSIDIARY_OF": "owned_by",
}


def read(data: Path, split: str) -> list[Passage]:
    """Fold 3's documents with an odd id are held out: dev if id % 4 is 1, and test if it is 3."""
    folder = data / "knowledgenet"
    whole = folder / "train.json"
    with open_text(whole if whole.exists() else folder / "train.folds123.json") as file:
        documents = [d for d in map(json.loads, file) if d["fold"] <= 3]
    held_out = {(3, 1): "dev", (3, 3): "test"}
    return [
        _passage(item)
        for document in documents
        if held_out.get((document["fold"], int(document["documentId"]) % 4), "train") == split
        for item in document["passages"]
    ]


def unlabelled(data: Path) -> list[str]:
    with open_text(data / "knowledgenet/test-no-facts.json") as file:
        return [text for line in file for text in paragraphs(json.loads(line)["documentText"])]


def _passage(item: dict) -> Passage:
    facts = []
    for fact in item["facts"]:
        name = next(name for name in LABELS if f"> <{name}> <" in fact["humanReadable"])
        head, tail = (
            (fact[f"{role}Start"] - item["passageStart"], fact[f"{role}End"] - item["passageStart"])
            for role in (("object", "subject") if name == "CHILD_OF" else ("subject", "object"))
        )
        facts.append((head, LABELS[name], tail))
    covered = [LABELS[p["propertyName"]] for p in item["exhaustivelyAnnotatedProperties"]]
    return Passage(item["passageText"], facts, covered, has_pronouns=True)
