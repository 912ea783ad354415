"""The labels that are trained, how they bear on each other, and which types they may join."""

from functools import cache

import numpy as np

LABELS = """
    acquired_by author cast_member chief_executive_officer child country_of_citizenship
    country_of_origin date_of_birth date_of_death developer director educated_at employer founded_by
    head_of_government head_of_state headquarters_location inception located_in
    member_of_political_party member_of_sports_team owned_by parent_organization participant_in
    performer place_of_birth place_of_death publication_date record_label residence sibling spouse
""".split()
NUMBER = {label: number for number, label in enumerate(LABELS)}
SYMMETRIC = "sibling", "spouse"

IMPLIES = {
    "acquired_by": "owned_by",
    "chief_executive_officer": "employer",
    "headquarters_location": "located_in",
    "member_of_sports_team": "employer",
    "parent_organization": "owned_by",
}
"""The model learns both labels, so a corpus that has only the general one still teaches it."""
TURNED = {"chief_executive_officer"}
"""The labels whose head is the tail of what they imply."""
HIDES = [
    *IMPLIES.items(),
    ("acquired_by", "parent_organization"),
    ("member_of_political_party", "employer"),
]
"""A prediction gives only the first label of each two."""

DATES = "CARDINAL", "DATE"
DEMONYMS = "LANGUAGE", "NORP"
NAMES = "EVENT FAC GPE LAW LOC NAME ORG PERSON PRODUCT PRONOUN WORK_OF_ART".split()
TYPES = sorted([*DATES, *DEMONYMS, *NAMES, "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"])
_DATE_TAILS = {"date_of_birth", "date_of_death", "inception", "publication_date"}
_PLACE_TAILS = set(
    "headquarters_location located_in place_of_birth place_of_death residence".split()
)
_PLACE_HEADS = {"head_of_government", "head_of_state", "located_in"}


@cache
def may_join() -> np.ndarray:
    """(head type, tail type, label). An NER mistakes one kind of name for another too often for a
    stricter rule: only dates and demonyms are kept in their places.
    """
    fits = np.zeros((len(TYPES), len(TYPES), len(LABELS)), bool)
    for label, number in NUMBER.items():
        heads = NAMES if label in _PLACE_HEADS else [*NAMES, *DEMONYMS]
        tails = NAMES if label in _PLACE_TAILS else [*NAMES, *DEMONYMS]
        tails = DATES if label in _DATE_TAILS else tails
        fits[..., number] = np.outer(np.isin(TYPES, heads), np.isin(TYPES, tails))
    return fits
