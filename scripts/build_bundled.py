"""Rebuild the bundled model, as docs/model-card.md describes. FOLDER keeps the tagged sources."""

import gc
import random
from pathlib import Path

import spacy
import torch
import typer
from bundling import calibration, student, teaching
from bundling.sources import Sources

from spacy_attncnn import bundled


def main(
    data: Path,
    folder: Path,
    gpu_id: int = -1,
    new_sentences: int = 500_000,
    lessons: int = 5_000_000,
    output: Path = bundled.FOLDER,
) -> None:
    gc.disable()  # millions of small arrays stay alive, and each collection would visit them all
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("high")
    torch.backends.cuda.enable_cudnn_sdp(False)  # it would plan anew for each shape of batch
    device = torch.device("cpu" if gpu_id < 0 else f"cuda:{gpu_id}")
    sources = Sources(data, folder)

    teacher = teaching.train_teacher(sources, device)
    known = teaching.source_lessons(sources, teacher)
    new = teaching.lessons(teacher, teaching.new_sentences(known, new_sentences, device))
    print(f"{sum(map(len, known.values())):,} sentences from the sources, {len(new):,} new ones")

    course = teaching.course(known | {"new": new}, lessons, random.Random(0))
    component = student.new_component(course[:200_000], student.MODEL)
    student.train(component, course, student.Recipe(), device)

    verdicts = calibration.verdicts(component, spacy.load("en_core_web_sm"), sources)
    thresholds = calibration.thresholds(verdicts)
    for label, rows in sorted(verdicts.items()):
        precision, count = calibration.precision(rows, thresholds.get(label, 0.5))
        print(
            f"| `{label}` | {thresholds.get(label, 'left out')} | {count} | {100 * precision:.0f} |"
        )
    calibration.keep(component, thresholds)
    component.to_disk(output)


if __name__ == "__main__":
    typer.run(main)
