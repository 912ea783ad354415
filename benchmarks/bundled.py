"""Score the bundled model on Re-DocRED: on gold mention pairs, and from raw text.

A gold fact is each pair of mentions in one sentence whose entities have one of the model's labels.
"""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

import spacy
import typer
from spacy.scorer import PRFScore
from spacy.tokens import Span

from spacy_attncnn import get_relations

sys.path.append(str(Path(__file__).parent.parent / "scripts"))
from redocred import LABELS, ONTONOTES, load_splits, overlap, read  # noqa: E402


def prepare(items, nlp):
    """For each setting, each document as a Doc with entities and as its gold facts."""
    settings = defaultdict(list)
    for item in items:
        for natural in False, True:
            record, pairs = read(item, natural=natural)
            facts = [(h, LABELS[p], t) for (h, t), ps in pairs.items() for p in ps if p in LABELS]
            name = "raw text" if natural else "raw text, spaced tokens"
            settings[name].append((nlp(record.text), facts))
            doc = record.to_doc(nlp, Counter())
            if natural:
                doc.ents = [
                    Span(doc, e.start, e.end, ONTONOTES.get(e.label_, e.label_)) for e in doc.ents
                ]
            name = "gold mentions, spaCy's type names" if natural else "gold mentions"
            settings[name].append((next(nlp.pipe([doc], disable=["parser", "ner"])), facts))
    return settings


def score(component, documents, *, exact):
    def same(span, entity):
        return (
            (span.start_char, span.end_char) == entity[:2] if exact else overlap(span, entity) > 0
        )

    counts = defaultdict(PRFScore)
    for doc, facts in documents:
        missed = set(facts)
        for rel in get_relations(component(doc)):
            hits = [
                f
                for f in missed
                if f[1] == rel.label and same(rel.head, f[0]) and same(rel.tail, f[2])
            ]
            missed.difference_update(sorted(hits)[:1])
            counts[rel.label] += PRFScore(tp=bool(hits), fp=not hits)
        for _, label, _ in missed:
            counts[label].fn += 1
    return counts


def probe(component, nlp):
    """The model-written sentences: how many stated facts are found, and what else is claimed."""
    path = Path(__file__).with_name("bundled_probes.jsonl")
    found, extra, quiet = Counter(), [], Counter()
    for item in map(json.loads, path.read_text("utf-8").splitlines()):
        relations = get_relations(component(nlp(item["text"])))
        for head, label, tail in item["facts"]:
            hit = any(
                label == r.label and head in r.head.text and tail in r.tail.text for r in relations
            )
            found[item["kind"], hit] += 1
        if not item["facts"]:
            quiet[not relations] += 1
            extra += [(item["text"], r.head.text, r.label, r.tail.text) for r in relations]
    for kind in sorted({kind for kind, _ in found}):
        print(
            f"{kind}: found {found[kind, True]} of {found[kind, True] + found[kind, False]} facts"
        )
    print(f"unrelated: nothing claimed in {quiet[True]} of {quiet.total()} sentences")
    for claim in extra:
        print("   ", *claim, sep=" | ")


def main(
    data: Path, split: str = "test", weights: Path | None = None, threshold: float | None = None
):
    nlp = spacy.load("en_core_web_sm", exclude=["lemmatizer"])
    component = nlp.create_pipe("relation_attncnn", config={"threshold": threshold})
    if weights:
        component.from_disk(weights)
    tables = {}
    for name, documents in prepare(load_splits(data)[split], nlp).items():
        counts = tables[name] = score(component, documents, exact=name.startswith("gold"))
        total = sum(counts.values(), PRFScore())
        print(f"{name}: P {total.precision:.1%}, R {total.recall:.1%}, F1 {total.fscore:.1%}")
    for label in component.labels:
        gold, raw = tables["gold mentions"][label], tables["raw text"][label]
        cells = (f"{100 * x:.0f}" for x in (gold.fscore, raw.precision, raw.recall))
        print(f"| `{label}` |", gold.tp + gold.fn, "|", " | ".join(cells), "|")
    probe(component, nlp)


if __name__ == "__main__":
    typer.run(main)
