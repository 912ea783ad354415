"""The names that corpora give to "no relation" and to entity types, and our own reserved names."""

from collections.abc import Iterable

UNTYPED = "ENTITY"
"""The type of an entity whose corpus gives none."""
SPANS_KEY = "sc"
"""Where a converted Doc keeps all of its entities, if any of them overlap."""
ID_KEY, E2_FIRST_KEY = "id", "e2_first"
"""User data of a converted Doc: its record's id, and whether <e2> stood before <e1>."""

_NO_RELATION = {"norelation", "norel", "na", "none", "other", "others"}
_SYNONYMS = {
    **dict.fromkeys(["per", "pers", "peop", "people", "persons", "human", "personname"], "person"),
    **dict.fromkeys(["organization", "organisation", "organizations", "orgs"], "org"),
    **dict.fromkeys(["locations", "place", "places"], "location"),
    **dict.fromkeys(["geopoliticalentity", "geopolitical"], "gpe"),
    **dict.fromkeys(["corporation", "corp", "business"], "company"),
    **dict.fromkeys(["stateorprovince", "province"], "state"),
    "town": "city",
    "facility": "fac",
    "nationality": "norp",
    "miscellaneous": "misc",
    "number": "num",
}
# What an entity of each type also is, nearest first. spaCy calls a city or a country a GPE, and
# most other taggers call it a location.
_BROADER = {
    **dict.fromkeys(["city", "state", "country"], ("gpe", "location", "loc")),
    **dict.fromkeys(["company", "institution"], ("org",)),
    "location": ("gpe", "loc"),
    "gpe": ("location",),
    "loc": ("location",),
}
# What to try last, when a model knows no better name: an entity of the type often is this too.
_SIMILAR = {"gpe": ("loc",), "loc": ("gpe",), "org": ("company",), "num": ("cardinal",)}


def means_no_relation(label: str) -> bool:
    """Whether a label is one of the usual names for "no relation", however it is written."""
    return _letters(label) in _NO_RELATION


def same_type(name: str, known: Iterable[str]) -> str | None:
    """The one of `known` that is just another name for this type, as PERSON is for Peop."""
    return _first_known(name, [_usual(name)], known)


def nearest_type(name: str, known: Iterable[str]) -> str | None:
    """The one of `known` that best stands for this type, as GPE does for CITY."""
    usual = _usual(name)
    return _first_known(name, [usual, *_BROADER.get(usual, ()), *_SIMILAR.get(usual, ())], known)


def is_of_type(name: str, wanted: str) -> bool:
    """Whether an entity of the type `name` is also of the type `wanted`."""
    return _usual(wanted) in (_usual(name), *_BROADER.get(_usual(name), ()))


def is_usual_type(name: str) -> bool:
    return _usual(name) in {*_SYNONYMS.values(), *_BROADER}


def _first_known(name: str, choices: Iterable[str], known: Iterable[str]) -> str | None:
    known = list(known)
    if name in known:
        return name
    return next((other for choice in choices for other in known if _usual(other) == choice), None)


def _usual(name: str) -> str:
    letters = _letters(name) or name
    return _SYNONYMS.get(letters, letters)


def _letters(name: str) -> str:
    return "".join(c for c in name.casefold() if c not in " _-./")
