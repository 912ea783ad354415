"""Train the attention CNN on the gold labels and, where there are any, a teacher's scores.

The loop is its own, since `spacy train` would line the soft labels up with the pairs at each step.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import spacy
import torch
from spacy.training import minibatch_by_words
from torch import Tensor

from spacy_attncnn.models.batches import Batch, Candidates
from spacy_attncnn.models.chunks import make_chunks, to_tensors
from spacy_attncnn.models.presets import DEFAULT
from spacy_attncnn.models.relation import hidden_words
from spacy_attncnn.models.shim import get_shim
from spacy_attncnn.models.tokens import Tokens
from spacy_attncnn.nn import objective
from spacy_attncnn.nn.network import Inputs
from spacy_attncnn.pipeline.candidates import DEFAULT_DISTANCE, nearby
from spacy_attncnn.pipeline.component import RelationExtractor
from spacy_attncnn.pipeline.factory import FACTORY
from spacy_attncnn.pipeline.pair_search import fitting_pairs
from spacy_attncnn.pipeline.scheme import Scheme

from . import loop
from .labels import HIDES, LABELS, SYMMETRIC, TYPES
from .passage import UNKNOWN, Sentence
from .recipes import Recipe

GOLD_SHARE = 0.6
"""Of the target, where the teacher and the gold both have a say."""
LEAST_SIGNATURE = 0.001
"""A label that has a smaller share of its facts between two types is taken for an error there."""
ALIASES = {"MISC": "NAME"}
MODEL = {
    "margin": 16,
    "embedding": {
        **{name: part.to_json() for name, part in DEFAULT.embedding.items()},
        "words": {"@layers": "attncnn.Words.v1", "spelling_width": 16, "trained_width": 24},
    },
    "features": {
        **{name: part.to_json() for name, part in DEFAULT.features.items()},
        "convolution": {"@layers": "attncnn.PooledConvolution.v1", "position_width": 48},
    },
    "scorer": {"@layers": "attncnn.Scorer.v1", "rival_width": 32},
}
"""How it differs from the default model."""
_SWAPPED = 1 + np.searchsorted(TYPES, ["GPE", "LOC", "NAME", "ORG", "PERSON"])


class Lesson(NamedTuple):
    sentence: Sentence
    targets: np.ndarray
    """(head * tail, label) probabilities, or UNKNOWN"""


def lesson(sentence: Sentence, taught: np.ndarray | None = None) -> Lesson:
    """`taught` is what `teacher.score` gives."""
    if taught is None:
        gold = (sentence.gold * sentence.fits).astype(np.float16)
        return Lesson(sentence, gold.reshape(-1, len(LABELS)))
    if sentence.gold is not None:
        gold = sentence.gold.reshape(taught.shape)
        known = (gold != UNKNOWN) & sentence.fits.reshape(taught.shape)
        mixed = np.float16(GOLD_SHARE) * gold + np.float16(1 - GOLD_SHARE) * taught
        taught = np.where(known, mixed, taught)
    return Lesson(sentence, taught)


def new_component(lessons: Sequence[Lesson], model: dict[str, Any]) -> RelationExtractor:
    """With the word vectors of the present bundled model, and the pairs of types in `lessons`."""
    counts = np.zeros((len(TYPES), len(TYPES), len(LABELS)), int)
    for (*_, types, _), targets in lessons:
        heads, tails, labels = np.nonzero(targets.reshape(len(types), len(types), -1) > 0.5)
        np.add.at(counts, (types[heads], types[tails], labels), 1)
    seen = np.argwhere(counts > LEAST_SIGNATURE * counts.sum((0, 1))).tolist()
    component = spacy.blank("en").add_pipe(FACTORY, config={"model": model})
    component.scheme = Scheme(
        labels=tuple(LABELS),
        types=tuple(TYPES),
        signatures=frozenset((TYPES[h], LABELS[label], TYPES[t]) for h, t, label in seen),
        symmetric=frozenset(SYMMETRIC),
        multi_label=True,
        aliases=ALIASES,
        mentions=True,
        hides=frozenset([*HIDES, *((label, label) for label in LABELS)]),
    )
    batch = component.make_batch([])
    batch.options = {"vectors": "bundled", "max_vectors": 0}
    component.model.initialize(X=batch, Y=np.zeros((1, component.scheme.sizes["classes"])))
    component.cfg["threshold"], component._has_weights = 0.5, True
    return component


def train(
    component: RelationExtractor, lessons: Sequence[Lesson], recipe: Recipe, device: torch.device
) -> None:
    """One pass over the lessons, in their order."""
    network = get_shim(component.model).network
    network.embedding["words"].index()  # made here, since the workers cannot reach a GPU

    def batches(part: Sequence[Lesson]) -> Iterator[tuple[Inputs, np.ndarray, np.ndarray]]:
        for own in minibatch_by_words(part, recipe.words, get_length=_length):
            yield _prepare(network, component.scheme, own, recipe)

    def loss(inputs: Inputs, *arrays: np.ndarray) -> Tensor:
        inputs = to_tensors(inputs, device)
        targets, trained = (torch.from_numpy(array).to(device) for array in arrays)
        logits, _ = network(
            inputs, recipe.dropout, hidden_words(network, inputs, recipe.hidden_names)
        )
        return objective.loss(
            logits[None], targets.float(), trained, multi_label=True, consistency=0, temperature=1
        )

    list(batches(lessons[:64]))  # compiles the loops once for all workers
    weights = network.to(device).train().parameters()
    steps = loop.prepared(lessons, batches, 4096, "Training the student")
    groups = [{"params": weights, "lr": recipe.rate, "weight_decay": recipe.decay}]
    loop.fit(groups, ((done, loss(*batch)) for done, batch in steps))
    component.model.from_bytes(component.model.to_bytes())  # back to the CPU, with nothing cached


def _length(item: Lesson) -> int:
    return len(item.sentence.table)


def _prepare(
    network: Any, scheme: Scheme, lessons: Sequence[Lesson], recipe: Recipe
) -> tuple[Inputs, np.ndarray, np.ndarray]:
    """The network's inputs and, as (pairs, classes), the targets and which of them count."""
    sentences = [item.sentence for item in lessons]
    sizes = np.array([len(sentence.spans) for sentence in sentences])
    tokens = Tokens([])
    tokens.table = np.concatenate([sentence.table for sentence in sentences])
    tokens.spelling = np.concatenate([sentence.spelling for sentence in sentences])
    tokens.bounds = np.cumsum([0, *map(_length, lessons)])
    spans = np.concatenate([sentence.spans for sentence in sentences])
    spans += tokens.bounds[:-1].repeat(sizes)[:, None]
    types = 1 + np.concatenate([sentence.types for sentence in sentences])
    bounds, pairs, _ = nearby(tokens, spans, True, DEFAULT_DISTANCE)
    pairs = pairs[fitting_pairs(pairs, types, scheme.seen)[0]]
    trained = scheme.seen[types[pairs[:, 0]], types[pairs[:, 1]]]

    noise = np.random.default_rng(len(tokens.table) * len(pairs))
    swapped = np.isin(types, _SWAPPED) & (noise.random(len(types)) < recipe.swapped_types)
    types[swapped] = noise.choice(_SWAPPED, swapped.sum())
    batch = Batch(tokens, Candidates(spans, types, bounds, pairs), types, 1 + len(TYPES))
    [chunk] = make_chunks(network, batch, split=False)

    # From a row for each head and tail, to the component's two classes for each label.
    of_pair = np.repeat(np.arange(len(sizes)), sizes)[pairs[:, 0]]
    first, second = (pairs - (sizes.cumsum() - sizes)[of_pair, None]).T
    starts, size = (np.cumsum(sizes**2) - sizes**2)[of_pair], sizes[of_pair]
    rows = np.concatenate([item.targets for item in lessons])
    both = np.stack([rows[starts + first * size + second], rows[starts + second * size + first]], 2)
    targets = np.pad(both.reshape(len(pairs), -1), ((0, 0), (1, 0)))  # class 0 is no relation
    return chunk.inputs, targets.clip(min=0), trained & (targets != UNKNOWN)
