"""Training examples per second of the paper model through `spacy train`, on one thread.

Needs the corpus of `project run convert`. `--peers FILE` is Python that defines TRAINERS, a dict
from a name to `prepare(docs)`, which returns a function that trains and gives how many it saw.
"""

import os
import runpy
import sys
import time
from itertools import islice
from pathlib import Path

import spacy
import torch
import typer

from spacy_attncnn.training.corpus import read_gold

sys.path.append(str(Path(__file__).parent.parent / "scripts"))
from commands import train  # noqa: E402

CONFIG, CORPUS = "configs/paper.cfg", Path("corpus")


def main(output: Path = Path("training/paper"), peers: Path | None = None):
    os.environ["OMP_NUM_THREADS"] = "1"
    torch.set_num_threads(1)
    docs = read_gold(CORPUS / "train.spacy", spacy.blank("en").vocab)
    settings = spacy.util.load_config(CONFIG, interpolate=True)["training"]
    batcher = spacy.registry.resolve({"batcher": settings["batcher"]})["batcher"]
    steps = settings["max_steps"]
    epochs = (batch for _ in range(steps) for batch in batcher(docs))
    examples, seconds = sum(map(len, islice(epochs, steps))), train(CONFIG, output, CORPUS, -1)
    print(f"paper model: {examples:,} examples in {seconds:.0f} s, {examples / seconds:,.0f}/s")
    for name, prepare in (runpy.run_path(str(peers))["TRAINERS"] if peers else {}).items():
        run, rates = prepare(docs), []
        for _ in range(3):
            start = time.perf_counter()
            rates.append(run() / (time.perf_counter() - start))
        print(f"{name}: {max(rates):,.0f}/s")


if __name__ == "__main__":
    typer.run(main)
