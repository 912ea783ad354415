"""Rebuild the bundled model, as docs/model-card.md describes. FOLDER keeps the tagged sources."""

import gc
from pathlib import Path

import spacy
import torch
import typer
from bundling import calibration, recipes, student, teaching
from bundling.sources import ANNOTATED, Sources

from spacy_attncnn import bundled


def main(
    data: Path,
    folder: Path,
    gpu_id: int = -1,
    teacher: bool = False,
    new_sentences: int = 430_000,
    output: Path = bundled.FOLDER,
) -> None:
    gc.set_threshold(1_000_000)  # millions of arrays stay alive, and collections visit them all
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("high")
    torch.backends.cuda.enable_cudnn_sdp(False)  # it would plan anew for each shape of batch
    device = torch.device("cpu" if gpu_id < 0 else f"cuda:{gpu_id}")
    sources = Sources(data, folder)

    if teacher:
        recipe, lessons = recipes.TAUGHT, teaching.all_lessons(sources, new_sentences, device)
    else:
        lessons = {name: list(map(student.lesson, sources.annotated(name))) for name in ANNOTATED}
        recipe = recipes.UNTAUGHT
    print({name: len(own) for name, own in lessons.items()})
    course = recipe.course(lessons)
    component = student.new_component(course[:200_000], student.MODEL)
    student.train(component, course, recipe, device)
    component.to_disk(folder / "uncalibrated")

    verdicts = calibration.verdicts(component, spacy.load("en_core_web_sm"), sources)
    thresholds = calibration.thresholds(verdicts)
    for label, rows in sorted(verdicts.items()):
        threshold = thresholds.get(label, calibration.THRESHOLDS[0])
        precision, count = calibration.precision(rows, threshold)
        print(
            f"| `{label}` | {thresholds.get(label, 'left out')} | {count} | {100 * precision:.0f} |"
        )
    calibration.keep(component, thresholds)
    component.to_disk(output)


if __name__ == "__main__":
    typer.run(main)
