"""CoNLL04 through the commands alone: with gold entities, then with an NER trained beside it."""

import sys
from pathlib import Path

import typer

sys.path.append(str(Path(__file__).parent.parent / "scripts"))
from commands import attncnn, train  # noqa: E402


def main(data: Path, gpu_id: int = -1):
    corpus = Path("corpus/conll04")
    for split in "train", "dev", "test":
        attncnn("convert", data / f"conll04/conll04_{split}.json", "-o", corpus / f"{split}.spacy")
    for entities in "gold", "train":
        config, folder = corpus / f"{entities}.cfg", Path(f"training/conll04-{entities}")
        attncnn(
            "init-config",
            config,
            "--corpus",
            corpus / "train.spacy",
            "--entities",
            entities,
            "--force",
        )
        print(f"Trained in {train(config, folder, corpus, gpu_id):.0f} s")
        attncnn("evaluate", folder / "model-best", corpus / "test.spacy", "--errors", 0)


if __name__ == "__main__":
    typer.run(main)
