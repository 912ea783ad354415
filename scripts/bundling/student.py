"""Train the attention CNN on the teacher's scores and the gold labels.

The loop is its own, since `spacy train` would line the soft labels up with the pairs at each step.
"""

import random
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import spacy
import torch
from rich.progress import track
from spacy.training import minibatch_by_words
from thinc.api import set_dropout_rate

from spacy_attncnn.models.batches import Batch
from spacy_attncnn.models.shim import get_shim
from spacy_attncnn.pipeline.component import RelationExtractor
from spacy_attncnn.pipeline.decode import Prediction
from spacy_attncnn.pipeline.factory import FACTORY
from spacy_attncnn.pipeline.gold import Targets
from spacy_attncnn.pipeline.scheme import Scheme

from .labels import HIDES, LABELS, SYMMETRIC, TYPES
from .passage import UNKNOWN, Sentence

GOLD_SHARE = 0.6
"""Of the target, where the teacher and the gold both have a say."""
LEAST_SIGNATURE = 4
"""A label seen fewer times between two types is taken for an error."""
ALIASES = {"MISC": "NAME"}
_SWAPPED = np.searchsorted(TYPES, ["GPE", "LOC", "NAME", "ORG", "PERSON"])


class Recipe(NamedTuple):
    words: int = 1200
    """in a batch"""
    rate: float = 0.004
    decay: float = 0.05
    dropout: float = 0.15
    hidden_names: float = 0.25
    swapped_types: float = 0.06
    """the share of names that get another type at random, as from another NER"""


class Lesson(NamedTuple):
    sentence: Sentence
    targets: np.ndarray
    """(head * tail, label) probabilities, or UNKNOWN"""


def lesson(sentence: Sentence, logits: np.ndarray | None) -> Lesson:
    targets = gold = sentence.gold.astype(np.float32)
    if logits is not None:
        taught = 1 / (1 + np.exp(-logits.astype(np.float32)))
        targets = np.where(gold == UNKNOWN, taught, GOLD_SHARE * gold + (1 - GOLD_SHARE) * taught)
    return Lesson(sentence, (targets * sentence.fits).astype(np.float16).reshape(-1, len(LABELS)))


def new_component(
    lessons: Sequence[Lesson], model: dict[str, Any], vectors: str, recipe: Recipe
) -> RelationExtractor:
    counts = np.zeros((len(TYPES), len(TYPES), len(LABELS)), int)
    for sentence, targets in lessons:
        heads, tails, labels = np.nonzero(targets.reshape(sentence.gold.shape) > 0.5)
        np.add.at(counts, (sentence.types[heads], sentence.types[tails], labels), 1)
    seen = np.argwhere(counts >= LEAST_SIGNATURE).tolist()
    scheme = Scheme(
        labels=tuple(LABELS),
        types=tuple(TYPES),
        signatures=frozenset((TYPES[h], LABELS[label], TYPES[t]) for h, t, label in seen),
        symmetric=frozenset(SYMMETRIC),
        multi_label=True,
        aliases=ALIASES,
        mentions=True,
        hides=frozenset([*HIDES, *((label, label) for label in LABELS)]),
    )
    nlp = spacy.blank("en", vocab=lessons[0].sentence.doc.vocab)
    component = nlp.add_pipe(FACTORY, config={"model": model})
    component.scheme, component.cfg["threshold"] = scheme, 0.5
    batch = component.make_batch([lessons[0].sentence.doc])
    batch.options = {"vectors": vectors, "max_vectors": 70_000}
    component.model.initialize(X=batch, Y=np.zeros((1, scheme.sizes["classes"])))
    component._has_weights = True
    return component


def train(
    component: RelationExtractor, epochs: Iterable[list[Lesson]], recipe: Recipe, rng: random.Random
) -> None:
    batches = []
    for lessons in epochs:
        rng.shuffle(lessons)
        batches += minibatch_by_words(
            lessons, recipe.words, get_length=lambda item: len(item.sentence.doc)
        )
    weights = list(get_shim(component.model).network.parameters())
    optimizer = torch.optim.AdamW(weights, recipe.rate, weight_decay=recipe.decay, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / 300, 1 - step / len(batches))
    )
    set_dropout_rate(component.model, recipe.dropout)
    noise = np.random.default_rng(rng.getrandbits(32))
    for lessons in track(batches, "Training the student"):
        batch = component.make_batch([item.sentence.doc for item in lessons])
        types = batch.types.copy()
        swapped = np.isin(types - 1, _SWAPPED) & (noise.random(len(types)) < recipe.swapped_types)
        types[swapped] = 1 + noise.choice(_SWAPPED, swapped.sum())
        options = {"entity_dropout": recipe.hidden_names}
        noisy = Batch(batch.tokens, batch.candidates, types, batch.type_count, options=options)
        scores, backprop = component.model.begin_update(noisy)
        prediction = Prediction(batch, scores.logits, targets=_targets(batch, lessons))
        backprop(component.get_loss([], prediction)[1])
        torch.nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    component.model.from_bytes(component.model.to_bytes())  # drops what prediction has cached


def _targets(batch: Batch, lessons: Sequence[Lesson]) -> Targets:
    """From a row for each head and tail, to the component's two classes for each label."""
    sizes = np.array([len(item.sentence.spans) for item in lessons])
    pairs = batch.candidates.pairs
    of_pair = np.repeat(np.arange(len(sizes)), sizes)[pairs[:, 0]]
    first, second = (pairs - (sizes.cumsum() - sizes)[of_pair, None]).T
    starts, size = (np.cumsum(sizes**2) - sizes**2)[of_pair], sizes[of_pair]
    rows = np.concatenate([item.targets for item in lessons])
    both = np.stack([rows[starts + first * size + second], rows[starts + second * size + first]], 2)
    values = np.pad(both.reshape(len(pairs), -1).astype(np.float32), ((0, 0), (1, 0)))
    return Targets(values.clip(min=0), values != UNKNOWN)
