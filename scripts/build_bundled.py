"""Train the bundled model on the corpus of bundled_corpus.py, and put it in the package."""

from pathlib import Path

import spacy
import typer
from commands import attncnn, train

from spacy_attncnn import bundled

NAME = "relation_attncnn"
THRESHOLD = 0.3
"""Chosen on the dev documents, with a model that had not seen them."""


def main(corpus: Path, gpu_id: int = -1):
    vectors, folder = corpus / "vectors.bin", Path("training/bundled")
    if not vectors.exists():
        attncnn("vectors", "-o", vectors, "--width", 192)
    overrides = {
        "paths.vectors": vectors,
        f"initialize.components.{NAME}.max_vectors": 70_000,
        f"components.{NAME}.entity_dropout": 0.35,
        "training.dropout": 0.3,
        "training.max_steps": 7000,
        "training.eval_frequency": 3500,
    }
    train("configs/default.cfg", folder, corpus, gpu_id, overrides)
    component = spacy.load(folder / "model-last").get_pipe(NAME)
    component.cfg["threshold"] = THRESHOLD
    component.to_disk(bundled.FOLDER)


if __name__ == "__main__":
    typer.run(main)
