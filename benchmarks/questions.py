"""The question models: what preparation gives, their speed, and `ask` on held-out documents."""

import json
import random
import sys
import time
from collections import Counter
from pathlib import Path

import spacy
import torch
import typer
from spacy.training import Example

from spacy_attncnn.extraction.inputs import Document
from spacy_attncnn.extraction.outputs import all_rows
from spacy_attncnn.extraction.run import annotate
from spacy_attncnn.pipeline.loading import load_pipeline
from spacy_attncnn.questions.answer import answer, categorizer_of
from spacy_attncnn.questions.comparison import score, truths
from spacy_attncnn.training.corpus import read_docs

sys.path.append(str(Path(__file__).parent.parent / "scripts"))
from bundling import redocred  # noqa: E402

app = typer.Typer()
# Model-written. Each is asked of every entity that has the relation within one sentence.
QUESTIONS = {
    "P19": ("h", "Where was {} born?"),
    "P20": ("h", "Where did {} die?"),
    "P27": ("h", "What is the nationality of {}?"),
    "P17": ("h", "Which country is {} in?"),
    "P50": ("h", "Who wrote the book {}?"),
    "P57": ("h", "Who directed {}?"),
    "P175": ("h", "Which artist recorded {}?"),
    "P264": ("h", "What label is {} signed to?"),
    "P40": ("t", "Who is the parent of {}?"),
    "P178": ("t", "Name a game developed by {}."),
}


def misspelt(text, rng):
    """Drop, double or swap a letter in one word of four letters or more."""
    words = text.split()
    if long := [n for n, word in enumerate(words) if len(word) > 3 and word.isalpha()]:
        n = rng.choice(long)
        w, i = words[n], rng.randrange(1, len(words[n]) - 1)
        words[n] = rng.choice(
            [w[:i] + w[i + 1 :], w[: i + 1] + w[i:], w[:i] + w[i + 1] + w[i] + w[i + 2 :]]
        )
    return " ".join(words)


def f1(nlp, golds, texts):
    labels = sorted(golds[0].cats)
    result = score(truths(golds, labels), truths(nlp.pipe(texts), labels), 0.5)
    return f"{result['micro_f']:.1%} micro, {result['macro_f']:.1%} macro"


@app.command()
def preparation(model: Path, dev: Path):
    rng, golds = random.Random(0), list(read_docs(dev, spacy.vocab.Vocab()))
    clean = [gold.text for gold in golds]
    typos = [misspelt(text, rng) for text in clean]
    for correct in False, True:
        settings = {"textcat_multilabel": {"model": {"correct_spelling": correct}}}
        nlp = spacy.load(model, config={"components": settings})
        print(
            f"correct_spelling={correct}:",
            f"clean {f1(nlp, golds, clean)}; misspelt {f1(nlp, golds, typos)}",
        )


@app.command()
def speed(corpus: Path, models: list[Path], steps: int = 5000):
    """Trains spaCy's default textcat_multilabel on as many batches, and times all in one run."""
    torch.set_num_threads(1)
    spacy.util.fix_random_seed(0)
    default = spacy.blank("en")
    default.add_pipe("textcat_multilabel")
    train = [
        Example(default.make_doc(d.text), d)
        for d in read_docs(corpus / "train.spacy", default.vocab)
    ]
    optimizer = default.initialize(lambda: train)
    for _ in range(steps):
        default.update(random.sample(train, 64), sgd=optimizer, drop=0.1)
    golds = list(read_docs(corpus / "test.spacy", default.vocab))
    texts = [gold.text for gold in golds]
    for name, nlp in ("spaCy's default", default), *((path, spacy.load(path)) for path in models):
        docs, times = list(map(nlp.make_doc, texts)), []
        for _ in range(3):
            start = time.process_time()
            list(categorizer_of(nlp).pipe(docs, batch_size=1000))
            times.append(time.process_time() - start)
        print(f"{name}: {len(docs) / min(times):,.0f} questions/s, {f1(nlp, golds, texts)}")


@app.command()
def ask(data: Path, model: Path):
    """An answer is right if it is a name of one of the gold entities, or contains or is in one."""
    items, nlp, counts = redocred.documents(data, "test"), spacy.load(model), Counter()
    documents = [Document(item["title"], redocred.read_document(item)[0]) for item in items]
    facts = list(all_rows(annotate(load_pipeline("en_core_web_sm"), documents, print)))
    golds = {}
    for item in items:
        for label in (label for label in item["labels"] if label["r"] in QUESTIONS):
            role, pattern = QUESTIONS[label["r"]]
            subject, other = (item["vertexSet"][label[k]] for k in ("ht" if role == "h" else "th"))
            sentences = {mention["sent_id"] for mention in other}
            if names := [mention["name"] for mention in subject if mention["sent_id"] in sentences]:
                wanted = golds.setdefault(pattern.format(max(names, key=len)), set())
                wanted.update(mention["name"] for mention in other)
    for question, wanted in golds.items():
        found = answer(question, nlp(question).cats, facts)
        right = found and any(name in found[0].text or found[0].text in name for name in wanted)
        counts["right" if right else "wrong" if found else "no answer"] += 1
    print(json.dumps(counts))


if __name__ == "__main__":
    app()
