"""The teacher's two steps: learn from the labelled sources, and score the real text."""

import random
from pathlib import Path

import numpy as np
import torch

from . import teacher, written
from .labels import LABELS
from .passage import UNKNOWN, Sentence
from .sources import FILLS, LABELLED, PUBLIC, UNLABELLED, Sources

EPOCHS = 3
SHARES = {"redocred": 0.4, "wiki80": 0.2, "core": 0.3, "fire": 0.2, "webred": 0.3}
SHARES |= dict.fromkeys(LABELLED, 0.8)
"""Of a source's labelled sentences, how many each epoch draws. Of the others, it takes all."""
FILLS_PER_EPOCH = 1.5
SCORED = *PUBLIC, *LABELLED, *UNLABELLED


def train(sources: Sources, device: torch.device) -> None:
    rng = random.Random(0)
    torch.manual_seed(0)
    shares = SHARES | dict.fromkeys(written.topics(), FILLS_PER_EPOCH / FILLS)
    epochs: list[list[Sentence]] = [[] for _ in range(EPOCHS)]
    for name in *PUBLIC, *LABELLED, *written.topics():
        known = [s for s in sources.train(name) if (s.gold[s.fits] != UNKNOWN).any()]
        for epoch in epochs:
            epoch += rng.sample(known, round(shares.get(name, 1) * len(known)))
    model = teacher.Teacher(device)
    teacher.train(model, epochs, rng)
    torch.save(model.state_dict(), sources.folder / "teacher.pt")


def load(folder: Path, device: torch.device) -> teacher.Teacher:
    model = teacher.Teacher(device)
    model.load_state_dict(torch.load(folder / "teacher.pt", device, weights_only=True))
    return model


def score(sources: Sources, name: str, model: teacher.Teacher) -> None:
    sentences = sources.train(name)
    flat = [logits.reshape(-1, len(LABELS)) for logits in teacher.score(model, sentences)]
    np.save(sources.folder / f"{name}.npy", np.concatenate(flat))


def scores(sources: Sources, name: str, sentences: list[Sentence]) -> list[np.ndarray]:
    """What `score` stored: each sentence's logits, as (head, tail, label)."""
    flat = np.load(sources.folder / f"{name}.npy")
    ends = np.cumsum([len(sentence.spans) ** 2 for sentence in sentences])
    if ends[-1] != len(flat):
        raise ValueError(f"The mentions of {name} have changed since the teacher scored them.")
    parts = zip(np.split(flat, ends[:-1]), sentences, strict=True)
    return [part.reshape(sentence.gold.shape) for part, sentence in parts]
