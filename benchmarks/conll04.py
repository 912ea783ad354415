"""CoNLL04 through the commands alone: with gold entities, then with an NER trained beside it."""

import json
import sys
from pathlib import Path
from statistics import fmean, stdev
from typing import Annotated

import typer

sys.path.append(str(Path(__file__).parent.parent / "scripts"))
from commands import attncnn, train  # noqa: E402

CORPUS = Path("corpus/conll04")


def run(config, folder, seed, gpu_id):
    """The test set's micro-F1 at the default threshold, end to end if the pipeline can."""
    seconds = train(config, folder, CORPUS, gpu_id, {"system.seed": seed})
    metrics = folder / "metrics.json"
    attncnn("evaluate", folder / "model-best", CORPUS / "test.spacy", "-o", metrics, "--errors", 0)
    scores = json.loads(metrics.read_text("utf-8"))
    return 100 * scores.get("end_to_end", scores)["rel_micro_f"], seconds


def main(
    data: Path,
    row: Annotated[list[str] | None, typer.Option(help="default, gold or train")] = None,
    seed: Annotated[list[int] | None, typer.Option()] = None,
    gpu_id: int = -1,
):
    """`default` is configs/default.cfg. The others are what `init-config --corpus` writes."""
    for split in "train", "dev", "test":
        attncnn("convert", data / f"conll04/conll04_{split}.json", "-o", CORPUS / f"{split}.spacy")
    lines = ["| Row | Micro-F1 | Seconds | Each seed |"]
    for name in row or ["default", "gold", "train"]:
        config = Path("configs/default.cfg") if name == "default" else CORPUS / f"{name}.cfg"
        if name != "default":
            options = "--corpus", CORPUS / "train.spacy", "--entities", name, "--force"
            attncnn("init-config", config, *options)
        runs = (
            run(config, Path(f"training/conll04-{name}-{s}"), s, gpu_id) for s in seed or range(3)
        )
        scores, seconds = zip(*runs, strict=True)
        spread = f" ± {stdev(scores):.1f}" if len(scores) > 1 else ""
        each = ", ".join(f"{score:.2f}" for score in scores)
        lines.append(f"| {name} | {fmean(scores):.1f}{spread} | {fmean(seconds):.0f} | {each} |")
        print(*lines, sep="\n")


if __name__ == "__main__":
    typer.run(main)
