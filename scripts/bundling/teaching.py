"""The steps that make the student's lessons: train the teacher, write more text, and score all."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from rich.progress import track

from . import tagging, teacher, writer, written
from .labels import LABELS
from .passage import Passage, Sentence
from .sources import ANNOTATED, FILLS, UNLABELLED, Sources
from .student import Lesson, lesson

EPOCHS = 3
SHARES = {"redocred": 0.5, "wiki80": 0.25, "core": 0.4, "fire": 0.3, "webred": 0.4}
"""Of a source's labelled sentences, how many each epoch draws. Of the others, it takes all."""
FILLS_PER_EPOCH = 1.5

STYLES = {
    "news": ("wikinews", "news", "imagined", "patterns-news", "patterns-reports"),
    "business": ("fire", "core", "business", "patterns-markets"),
    "web": ("knowledgenet", "webtext", "webred", "web"),
    "wiki": ("redocred", "wiki80", "wikisplit", "gap", "wikipedia"),
}
"""The writer's styles, and the sources that show them. All other patterns are "plain"."""
STYLE_SHARES = {"news": 28, "business": 15, "web": 17, "wiki": 18, "plain": 22}
WITHOUT_FACT = 0.25
"""The share of the writer's prompts that ask for no fact."""
MOST_SHOWN = 12_000
"""Sentences of one source that the writer reads."""


def all_lessons(sources: Sources, new: int, device: torch.device) -> dict[str, list[Lesson]]:
    """By source. About `new` sentences are written, under the name "new"."""
    model = train_teacher(sources, device)
    known = source_lessons(sources, model)
    return known | {"new": lessons(model, new_sentences(known, new, device))}


def train_teacher(sources: Sources, device: torch.device) -> teacher.Teacher:
    rng = random.Random(0)
    shares = SHARES | dict.fromkeys(written.topics(), FILLS_PER_EPOCH / FILLS)
    epochs: list[list[Sentence]] = [[] for _ in range(EPOCHS)]
    for name in ANNOTATED:
        known = sources.annotated(name)
        for epoch in epochs:
            epoch += rng.sample(known, round(shares.get(name, 1) * len(known)))
    model = teacher.Teacher(device)
    teacher.train(model, [s for epoch in epochs for s in rng.sample(epoch, len(epoch))])
    return model


def lessons(model: teacher.Teacher, sentences: list[Sentence]) -> list[Lesson]:
    return list(map(lesson, sentences, teacher.score(model, sentences)))


def source_lessons(sources: Sources, model: teacher.Teacher) -> dict[str, list[Lesson]]:
    names = *ANNOTATED, *UNLABELLED
    taught = iter(lessons(model, [s for name in names for s in sources.train(name)]))
    return {name: [next(taught) for _ in sources.train(name)] for name in names}


def new_sentences(
    known: dict[str, list[Lesson]], count: int, device: torch.device
) -> list[Sentence]:
    """About `count` of them, in the styles of the known ones, with more of the rare labels."""
    rng = random.Random(0)
    examples = _examples(known, rng)
    model = writer.Writer(device)
    model.train([(_prompt(style, label), text) for style, label, text in examples])

    stated = {s: [label for own, label, _ in examples if own == s and label] for s in STYLE_SHARES}
    prompts = []
    for style in rng.choices(list(STYLE_SHARES), STYLE_SHARES.values(), k=count):
        label = rng.choice(rng.choice([stated[style], LABELS]))
        prompts.append(_prompt(style, None if rng.random() < WITHOUT_FACT else label))
    starts = track(range(0, count, writer.AT_ONCE), "Writing")
    parts = (model.write(prompts[start : start + writer.AT_ONCE]) for start in starts)
    with ThreadPoolExecutor(1) as pool:  # one part is tagged while the next is written
        done = pool.map(
            tagging.tagged, ([Passage(text) for text in part if text] for part in parts)
        )
        return list({sentence.text: sentence for part in done for sentence in part}.values())


def _examples(
    known: dict[str, list[Lesson]], rng: random.Random
) -> list[tuple[str, str | None, str]]:
    """Sentences, each after its style and one of its labels."""
    styles = {name: style for style, names in STYLES.items() for name in names}
    examples = []
    for name, own in known.items():
        most = 2 * len(own) // FILLS if name in written.topics() else min(len(own), MOST_SHOWN)
        for sentence, targets in rng.sample(own, most):
            labels = [LABELS[number] for number in np.flatnonzero(targets.max(0) > 0.5)]
            examples.append(
                (styles.get(name, "plain"), rng.choice(labels or [None]), sentence.text)
            )
    return rng.sample(examples, len(examples))


def _prompt(style: str, label: str | None) -> str:
    return f"{style} {label or 'none'}".replace("_", " ")
