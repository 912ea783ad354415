"""Score the bundled model from raw text, as docs/model-card.md describes."""

import random
import sys
from collections import Counter
from pathlib import Path

import spacy
import typer
from spacy.scorer import PRFScore

from spacy_attncnn import get_relations

sys.path.append(str(Path(__file__).parent.parent / "scripts"))
from bundling import checks, knowledgenet, texts, written  # noqa: E402
from bundling.labels import LABELS  # noqa: E402

GEOGRAPHY = {"contains", "country", "country_of_citizenship", "country_of_origin", "located_in"}
BEYOND_REDOCRED = {
    *("acquired_by", "chief_executive_officer", "head_of_government", "head_of_state"),
    *("parent_organization", "residence"),
}
"""The labels that the Re-DocRED score leaves out, so that it is over those of release 0.1."""

app = typer.Typer()


def load(pipeline, weights, without_parser=False):
    nlp = spacy.load(pipeline, exclude=["lemmatizer", *["parser"] * without_parser])
    component = nlp.add_pipe("relation_attncnn")
    return nlp, component.from_disk(weights) if weights else component


def percent(*values):
    return ", ".join(f"{n} {100 * v:.1f}" for n, v in zip(("P", "R", "F1"), values, strict=True))


def total(scores):
    score = sum(scores.values(), PRFScore())
    return percent(score.precision, score.recall, score.fscore)


@app.command()
def scores(
    data: Path,
    split: str = "test",
    pipeline: str = "en_core_web_sm",
    without_parser: bool = False,
    weights: Path | None = None,
):
    nlp, component = load(pipeline, weights, without_parser)
    passages = list(written.plain(split))
    docs = list(nlp.pipe(passage.text for passage in passages))
    silent = checks.silence(passages, docs)
    print(f"Plain sentences: {total(checks.by_label(passages, docs))}, silent {100 * silent:.1f}")

    articles, golds = zip(*checks.redocred_texts(data, split), strict=True)
    labels = set(component.labels).intersection(LABELS) - BEYOND_REDOCRED
    print("Re-DocRED:", total(checks.redocred_scores(golds, nlp.pipe(articles), labels)))

    component.keep_unresolved = True
    passages = knowledgenet.read(data, split)
    docs = nlp.pipe(passage.text for passage in passages)
    print("KnowledgeNet:", percent(*checks.knowledgenet(passages, docs)))


@app.command()
def news(data: Path, rows: int = 200, seed: int = 0, weights: Path | None = None):
    """Count the rows from Wikinews 2020, and print a random sample of them to judge."""
    nlp, _ = load("en_core_web_sm", weights)
    docs = nlp.pipe(text for article in texts.wikinews(data, 2020) for text in article[1:])
    found = [rel for doc in docs for rel in get_relations(doc)]
    counts = Counter(rel.label for rel in found)
    others = sum(count for label, count in counts.items() if label not in GEOGRAPHY)
    print(f"{len(found)} rows, {others} outside geography and citizenship: {dict(counts)}")
    for number, rel in enumerate(random.Random(seed).sample(found, rows), 1):
        print(number, rel.head, rel.label, rel.tail, rel.head.sent, sep=" | ")


if __name__ == "__main__":
    app()
