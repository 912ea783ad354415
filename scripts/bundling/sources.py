"""Every source of sentences under one name, tagged once and kept in a folder."""

import random
from functools import cache, cached_property
from pathlib import Path

import srsly

from . import corpora, knowledgenet, redocred, tagging, texts, written
from .passage import UNKNOWN, Passage, Sentence

PUBLIC = "knowledgenet", "redocred", "wiki80", "core", "fire", "webred"
UNLABELLED = "wikinews", "wikisplit", "webtext", "gap"
LABELLED = {
    "business": ("fire", "core"),
    "imagined": ("text",),
    "news": ("wikinews",),
    "web": ("webtext", "webred"),
    "wikipedia": ("wikisplit", "gap", "wiki80"),
}
"""Each file of our own labels, and the sources that have its sentences."""
ANNOTATED = *PUBLIC, *LABELLED, *written.topics()
DEV_SIZE = 330
"""So many sentences at the end of each of those files are held out."""
FILLS = 12
"""Sentences to make of each pattern."""


class Sources:
    def __init__(self, data: Path, folder: Path) -> None:
        self.data, self.folder = data, folder
        self._all, self.train = cache(self._read), cache(self._train)
        folder.mkdir(parents=True, exist_ok=True)

    def _train(self, name: str) -> list[Sentence]:
        """A sentence that we labelled counts only under our labels, or not at all if held out."""
        passages = self._all(name)
        if name in LABELLED:
            passages = passages[:-DEV_SIZE]
        else:
            passages = [p for p in passages if p.text not in self._labelled_texts]
        return tagging.cached(passages, self.folder / "tagged")

    def annotated(self, name: str) -> list[Sentence]:
        """Those of `train` that have a known label on some pair."""
        known = (s for s in self.train(name) if s.gold is not None)
        return [s for s in known if (s.gold[s.fits] != UNKNOWN).any()]

    def dev(self, name: str) -> list[Passage]:
        if name in LABELLED:
            return self._all(name)[-DEV_SIZE:]
        return list(
            {"knowledgenet": knowledgenet, "redocred": redocred}[name].read(self.data, "dev")
        )

    @cached_property
    def _labelled_texts(self) -> set[str]:
        return {passage.text for name in LABELLED for passage in self._all(name)}

    def _read(self, name: str) -> list[Passage]:
        data = self.data
        if name in LABELLED:
            pool = (passage.text for source in LABELLED[name] for passage in self._all(source))
            return list(written.labelled(name, pool))
        if name == "text":
            return list(map(Passage, written.imagined()))
        if name in UNLABELLED:
            return list(map(Passage, dict.fromkeys(self._sentences(name))))
        if name in written.topics():
            rng, patterns = random.Random(0), list(written.patterns(name))
            return [written.fill(pattern, rng) for _ in range(FILLS) for pattern in patterns]
        if name in ("knowledgenet", "redocred"):
            return list(
                {"knowledgenet": knowledgenet, "redocred": redocred}[name].read(data, "train")
            )
        return list(getattr(corpora, name)(data))

    def _sentences(self, name: str) -> list[str]:
        if name == "wikisplit":
            return texts.wikisplit(self.data)
        path = self.folder / f"{name}.json"
        if not path.exists():
            if name == "wikinews":
                whole = [text for article in texts.wikinews(self.data, 2019) for text in article]
            else:
                whole = (knowledgenet.unlabelled if name == "webtext" else corpora.gap)(self.data)
            srsly.write_json(path, tagging.sentences(whole))
        return srsly.read_json(path)
