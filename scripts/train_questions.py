"""Convert a question corpus, train both models on it, and compare them with linear SVCs."""

from pathlib import Path

import typer
from commands import attncnn, train

SIMPLE = "simplequestions-wikidata/annotated_wd_data_{}.txt"
WEB = "webquestions/main/{}.json"
# The files' pattern, their names for train, dev and test, least questions a relation, steps.
CORPORA = {
    "simplequestions": (SIMPLE, ["train"], "valid", "test", 1, 5000),
    "webquestions": (WEB, ["trainmodel", "devtest"], "val", "test", 10, 2000),
}


def convert(name, data):
    pattern, training, dev, test, least, _ = CORPORA[name]
    corpus = Path("corpus", name)
    files = [data / pattern.format(part) for part in training]
    attncnn("convert-questions", *files, "-o", corpus / "train.spacy", "--min-questions", least)
    for split, part in ("dev", dev), ("test", test):
        options = "-o", corpus / f"{split}.spacy", "--labels-from", corpus / "train.spacy"
        attncnn("convert-questions", data / pattern.format(part), *options)
    return corpus


def main(name: str, data: Path, gpu_id: int = -1):
    corpus = convert(name, data)
    output = Path("training", "" if name == "simplequestions" else name)
    steps = CORPORA[name][-1]
    models = []
    for config in "question_parallel", "question_deep":
        overrides = {"training.max_steps": steps, "training.eval_frequency": steps // 5}
        seconds = train(f"configs/{config}.cfg", output / config, corpus, gpu_id, overrides)
        print(f"{config} trained in {seconds:.0f} s")
        models += ["--model", output / config / "model-best"]
    files = "-o", output / "questions.json", "--report", output / "questions.html"
    attncnn(
        "evaluate-questions",
        corpus / "test.spacy",
        *models,
        "--train",
        corpus / "train.spacy",
        *files,
    )


if __name__ == "__main__":
    typer.run(main)
