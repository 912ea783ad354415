"""Does attention mean something? Remove the most-attended words on dev, and as many at random."""

import random
from pathlib import Path
from statistics import fmean

import numpy as np
import spacy
import typer
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_attncnn import Relation, get_relations, set_relations
from spacy_attncnn.pipeline.loading import extractor_of
from spacy_attncnn.training.corpus import read_gold, unannotated


def without(gold, removed):
    kept = [token for token in gold if token.i not in removed]
    index = {token.i: i for i, token in enumerate(kept)}
    doc = Doc(gold.vocab, [t.text for t in kept], pos=[t.pos_ for t in kept])
    moved = {e: Span(doc, index[e.start], index[e.end - 1] + 1, e.label) for e in gold.ents}
    doc.ents = list(moved.values())
    set_relations(
        doc, [Relation(moved[r.head], r.label, moved[r.tail]) for r in get_relations(gold)]
    )
    return doc


def main(model: str, dev: Path):
    nlp = spacy.load(model)
    extractor, golds = extractor_of(nlp), read_gold(dev, nlp.vocab)

    def score(removals):
        references = list(map(without, golds, removals))
        docs = extractor.pipe(unannotated(doc, entities=True) for doc in references)
        return 100 * extractor.score(list(map(Example, docs, references)))["rel_macro_f"]

    threshold, extractor.threshold = extractor.threshold, 0.0
    rankings = []  # the words that the model read, but for the entities, most attended first
    for doc in extractor.pipe(unannotated(gold, entities=True) for gold in golds):
        rankings.append([])
        for rel in get_relations(doc):
            order = (
                np.argsort(-(rel.attention.head + rel.attention.tail)) + rel.attention.span.start
            )
            rankings[-1] += [i for i in order.tolist() if not doc[i].ent_type]
    extractor.threshold, rng = threshold, random.Random(0)
    print(f"nothing removed: {score([()] * len(golds)):.1f}")
    for count in 1, 2, 3:
        draws = ([rng.sample(r, min(count, len(r))) for r in rankings] for _ in range(3))
        attended = score([ranking[:count] for ranking in rankings])
        print(f"{count} words: most attended {attended:.1f}, random {fmean(map(score, draws)):.1f}")


if __name__ == "__main__":
    typer.run(main)
