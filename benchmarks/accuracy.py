"""Train SemEval models over several seeds, and report the mean and spread of their test scores.

Needs the corpus of `project run convert`; `best` also needs `teacher` and `distill`.
"""

import json
import sys
from pathlib import Path
from statistics import fmean, stdev
from typing import Annotated

import typer

sys.path.append(str(Path(__file__).parent.parent / "scripts"))
from commands import attncnn, train  # noqa: E402

MODEL = "components.relation_attncnn.model."
RATE = "training.optimizer.learn_rate.initial_rate"
CORPUS = Path("corpus")
# The paper names nothing against overfitting, so these rows have only an early stop.
PLAIN = {
    "components.relation_attncnn.consistency": 0,
    "training.dropout": 0.0,
    "training.optimizer.L2": 0.0,
    "training.max_steps": 2000,
    "training.eval_frequency": 400,
    RATE: 0.001,
}
# A corpus of soft labels is large, so it takes larger batches and little against overfitting.
DISTILLED = {
    "paths.train": CORPUS / "distilled.spacy",
    "components.relation_attncnn.consistency": 0,
    "components.relation_attncnn.temperature": 2,
    "components.relation_attncnn.entity_dropout": 0,
    "training.dropout": 0.05,
    "training.optimizer.L2": 0.03,
    "training.batcher.size": 2200,
    "training.max_steps": 7000,
    "training.eval_frequency": 3500,
    RATE: 0.004,
}
NO_ATTENTION = {MODEL + "features.attention": "null"}
NO_POS = {MODEL + "embedding.pos": "null"}
LEXICAL = {
    MODEL + "features.entity_words": '{"@layers": "attncnn.EntityWords.v1"}',
    MODEL + "features.lexical": '{"@layers": "attncnn.Lexical.v1"}',
}
ROWS = {
    "words": ("paper", NO_ATTENTION | NO_POS | {MODEL + "features.convolution.position_width": 0}),
    "positions": ("paper", NO_ATTENTION | NO_POS),
    "pos": ("paper", NO_ATTENTION),
    "attention": ("paper", {}),
    "lexical": ("paper", LEXICAL),
    "pos-plain": ("paper", NO_ATTENTION | PLAIN),
    "attention-plain": ("paper", PLAIN),
    "default": ("default", {}),
    "best": ("default", DISTILLED),
}


def run(row, seed, gpu_id):
    name, overrides = ROWS[row]
    config, overrides = f"configs/{name}.cfg", {"system.seed": seed, **overrides}
    folder = Path("training", row if seed == 0 else f"{row}-{seed}")
    seconds = train(config, folder, CORPUS, gpu_id, overrides)
    model, metrics = folder / "model-best", folder / "metrics.json"
    attncnn("tune", model, CORPUS / "dev.spacy")
    attncnn("evaluate", model, CORPUS / "test.spacy", "-o", metrics, "--errors", 0)
    scores = json.loads(metrics.read_text("utf-8"))
    return 100 * scores["rel_macro_f"], 100 * scores["rel_macro_f_undirected"], seconds


def main(
    rows: list[str], seed: Annotated[list[int] | None, typer.Option()] = None, gpu_id: int = -1
):
    lines = ["| Row | Official F1 | Undirected | Seconds | Each seed |"]
    for row in rows:
        official, undirected, seconds = zip(
            *(run(row, s, gpu_id) for s in seed or range(3)), strict=True
        )
        spread = f" ± {stdev(official):.1f}" if len(official) > 1 else ""
        each = ", ".join(f"{score:.2f}" for score in official)
        cells = (
            f"{fmean(official):.1f}{spread}",
            f"{fmean(undirected):.1f}",
            f"{fmean(seconds):.0f}",
        )
        lines.append(f"| {row} | {' | '.join(cells)} | {each} |")
        print(*lines, sep="\n")


if __name__ == "__main__":
    typer.run(main)
