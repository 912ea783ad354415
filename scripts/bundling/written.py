"""Our own data in assets/bundled, whose README describes it: patterns, text and labels."""

import calendar
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from .labels import LABELS
from .passage import Fact, Passage
from .texts import Offsets, key, overlap

FOLDER = Path(__file__).parents[2] / "assets/bundled"
_SLOT = re.compile(r"\{(?:([\w']+):)?([A-Z]\d+)(\.last)?\}")
_TAKES_DESCRIPTION = re.compile(r"(^|\b(of|for|at|by|said|joined|founded|bought|acquired|left) )$")
_DESCRIPTIONS = {
    "O": ["company"] * 6 + "firm group business bank airline retailer startup carmaker".split(),
    "G": "organization organisation agency charity group newspaper".split(),
    "U": ["university", "college"],
    "T": ["club", "team"],
    "B": ["band", "group"],
}
DESCRIBED = 0.12
"""The share of sentences in which an organisation is "the company" or the like, if one can be."""


class Pattern(NamedTuple):
    text: str
    facts: list[list[str]]
    macros: dict[str, list[str]]


def topics() -> list[str]:
    """The files of patterns, by the names that `patterns` takes."""
    return sorted(f"patterns-{path.stem}" for path in (FOLDER / "sentences").glob("*.txt"))


def patterns(topic: str) -> Iterator[Pattern]:
    macros: dict[str, list[str]] = {}
    for line in _lines(FOLDER / f"sentences/{topic.removeprefix('patterns-')}.txt"):
        if macro := re.fullmatch(r"\$(\w+) = (.*)", line):
            macros[macro[1]] = macro[2].split("|")
        else:
            text, *facts = re.split(r" \| (?=[A-Z]\d+ \w+ [A-Z]\d+(?: \||$))", line)
            yield Pattern(text, [fact.split() for fact in facts], macros)


def fill(pattern: Pattern, rng: random.Random) -> Passage:
    """One sentence of a pattern, with new names."""
    names: dict[str, str] = {}
    mentions: dict[str, list[Offsets]] = defaultdict(list)
    template, text, done = _choose(pattern, rng), "", 0
    may_describe, is_described = rng.random() < DESCRIBED, False
    for match in _SLOT.finditer(template):
        pronoun, slot, surname = match.groups()
        text += template[done : match.start()]
        while slot not in names:
            if (name := _name(slot[0], rng)) not in names.values():
                names[slot] = name
        words = pronoun or (names[slot].split()[-1] if surname else names[slot])
        fits = pronoun.lower() in ("it", "its") if pronoun else _TAKES_DESCRIPTION.search(text)
        if may_describe and not is_described and fits and slot[0] in _DESCRIPTIONS:
            ending = "'s" if words.lower() == "its" else ""
            words, is_described = f"the {rng.choice(_DESCRIPTIONS[slot[0]])}{ending}", True
        elif words.startswith("the "):
            words = words[4:]
            is_modifier = re.search(r"\b(the|an?|former|its|his|her) $", text, re.IGNORECASE)
            text += "" if is_modifier or (not text and rng.random() < 0.3) else "the "
        mentions[slot].append((len(text), len(text) + len(words)))
        text, done = text + words, match.end()
    text += template[done:]
    text = text[0].upper() + text[1:].removesuffix("." if text.endswith("..") else "")
    facts = [
        (one, label, other)
        for head, label, tail in pattern.facts
        for one, other in product(mentions[head], mentions[tail])
    ]
    return Passage(text, facts, LABELS, has_pronouns=True, has_descriptions=is_described)


def labelled(name: str, texts: Iterable[str]) -> Iterator[Passage]:
    """Those of the texts that labelled/NAME.txt has labels for, in that file's order.

    A line is a sentence's key, then each fact as `start-end label start-end`, with tabs between.
    A label that ends in "?" is unsure. "+" after the key says that pronouns were labelled too.
    """
    known = {key(text): text for text in texts}
    for line in _lines(FOLDER / f"labelled/{name}.txt"):
        own, *facts = line.split("\t")
        if text := known.get(own.rstrip("+")):
            passage = Passage(text, covered=LABELS, has_pronouns=own.endswith("+"))
            for head, label, tail in map(str.split, facts):
                fact: Fact = _offsets(head), label.rstrip("?"), _offsets(tail)
                (passage.unsure if label.endswith("?") else passage.facts).append(fact)
            yield passage


def imagined() -> list[str]:
    """The sentences of imagined news."""
    return [line for path in sorted(FOLDER.glob("text/*.txt")) for line in _lines(path)]


def plain(split: str) -> Iterator[Passage]:
    """The plain sentences of "dev" or "test", which nothing is trained on."""
    for line in _lines(FOLDER / f"plain/{split}.txt"):
        text, *facts = line.split(" | ")
        passage = Passage(text, covered=LABELS)
        for head, label, tail in (fact.split(" ; ") for fact in facts):
            ones, others = (
                [match.span() for match in re.finditer(re.escape(name), text)]
                for name in (head, tail)
            )
            apart = [(a, label, b) for a, b in product(ones, others) if not overlap(a, b)]
            passage.facts.append(apart[0])
            passage.unsure += apart[1:]
        yield passage


def _offsets(text: str) -> Offsets:
    start, end = text.split("-")
    return int(start), int(end)


def _choose(pattern: Pattern, rng: random.Random) -> str:
    text, changed = pattern.text, 1
    while changed:
        text = re.sub(r"<([^<>]*)>", lambda m: rng.choice(m[1].split("|")), text)
        text, changed = re.subn(
            r"\$([A-Za-z]\w*)", lambda m: rng.choice(pattern.macros[m[1]]), text
        )
    return " ".join(text.split())


def _name(kind: str, rng: random.Random) -> str:
    if kind in "PMF":
        given = {"M": ["men"], "F": ["women"], "P": ["men", "women"]}[kind]
        first, last = rng.choice(_names(rng.choice(given))), rng.choice(_names("surnames"))
        initial = f"{first} {rng.choice('ABCDEFGHJKLMRSTW')}. {last}"
        return rng.choices([f"{first} {last}", last, first, initial], [78, 10, 9, 3])[0]
    if kind in "DY":
        year, day = rng.randint(rng.choice([1700, 1900, 1970]), 2025), rng.randint(1, 28)
        month = calendar.month_name[rng.randint(1, 12)]
        dates = f"{month} {day}, {year}", f"{day} {month} {year}", f"{month} {day}"
        return str(year) if kind == "Y" else rng.choices(dates, [9, 9, 1])[0]
    return rng.choice(_names(kind))


@cache
def _names(kind: str) -> list[str]:
    return _lines(FOLDER / f"names/{kind}.txt")


def _lines(path: Path) -> list[str]:
    lines = map(str.strip, path.read_text("utf-8").splitlines())
    return [line for line in lines if line and not line.startswith("#")]
