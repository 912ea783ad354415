"""Pairs per second on one thread, Doc in and annotated Doc out, and the other speed figures.

`--peers FILE` adds systems to the same run. FILE is Python that defines PEERS, a dict from a name
to `prepare(docs, ordered)`, which returns the function to time. That may have a `pairs` attribute,
if it scores only so many.
"""

import gc
import runpy
import time
from itertools import combinations, islice, permutations
from pathlib import Path
from statistics import median
from typing import Annotated

import spacy
import torch
import typer
from literal import read_tokens, score_pair
from workloads import count_pairs, load_workloads

from spacy_attncnn import get_relations
from spacy_attncnn.models.tokens import ATTRIBUTES
from spacy_attncnn.pipeline.loading import extractor_of, load_any

ROUNDS = 5
LITERAL_PAIRS = 500


def ours(extractor, docs, *, read=False):
    def run():
        for doc in extractor.pipe(docs):
            for rel in get_relations(doc) if read else ():
                rel.head, rel.tail, rel.attention.span, rel.attention.head  # noqa: B018

    return run


def floor(docs):
    def run():
        for doc in docs:
            doc.to_array(ATTRIBUTES)
            doc.user_data["floor"] = ()

    return run


def literal(extractor, docs, ordered):
    network = extractor.model.shims[0].network
    pairs = (
        (d, a, b) for d in docs for a, b in (permutations if ordered else combinations)(d.ents, 2)
    )
    pairs = list(islice(pairs, LITERAL_PAIRS))

    @torch.inference_mode()
    def run():
        for doc, a, b in pairs:
            score_pair(network, *read_tokens(network, doc), (a.start, a.end), (b.start, b.end))

    run.pairs = len(pairs)
    return run


def race(systems, docs, pairs):
    """The best of several rounds. Systems take turns, so that a slow spell hits them all."""
    rates = dict.fromkeys(systems, 0.0)
    for _ in range(ROUNDS):
        for name, run in systems.items():
            for doc in docs:
                doc.user_data.clear()
            gc.collect()
            start = time.perf_counter()
            run()
            rates[name] = max(
                rates[name], getattr(run, "pairs", pairs) / (time.perf_counter() - start)
            )
    return rates


def whole_pipeline(nlp, docs, pairs):
    some = docs[: max(1, len(docs) // 10)]
    texts = [doc.text for doc in some]

    def run():
        list(nlp.pipe(texts))

    run.pairs = pairs * sum(map(len, some)) / sum(map(len, docs))
    return run


def one_sentence(nlp, extractor, docs):
    """The median milliseconds of `nlp(text)`, and of the component straight after it."""
    base, added = [], []
    for text in (doc.text for doc in docs[:300]):
        start = time.perf_counter()
        doc = nlp(text)
        middle = time.perf_counter()
        if len(extractor(doc).ents) > 1:
            added.append(time.perf_counter() - middle)
            base.append(middle - start)
    return 1000 * median(base), 1000 * median(added)


def main(
    data: Path,
    model: Annotated[
        list[str] | None, typer.Option(help="NAME=FOLDER; name the paper's model paper.")
    ] = None,
    peers: Path | None = None,
    gpu_id: int = -1,
):
    torch.set_num_threads(1)
    workloads = load_workloads(data)
    nlp = spacy.load("en_core_web_sm")
    folders = dict(item.split("=") for item in model or ())
    extractors = {name: extractor_of(load_any(path, gpu_id)) for name, path in folders.items()}
    same_pairs = {"learn_type_pairs": False, "mentions": False}
    extractors["bundled"] = nlp.create_pipe("relation_attncnn", config=same_pairs)
    extractors["bundled, with mentions"] = nlp.create_pipe("relation_attncnn")
    others = runpy.run_path(str(peers))["PEERS"] if peers else {}
    gc.freeze()
    table = {}
    for name, docs in workloads.items():
        if gpu_id >= 0:  # a million words, to fill the card
            docs = [doc.copy() for _ in range(1 + 1_000_000 // sum(map(len, docs))) for doc in docs]
        pairs, ordered = count_pairs(name, docs), name != "sparse"
        systems = {key: ours(extractor, docs) for key, extractor in extractors.items()}
        systems |= {f"{key}, all read": ours(e, docs, read=True) for key, e in extractors.items()}
        if name != "long":
            systems |= {key: prepare(docs, ordered) for key, prepare in others.items()}
            if "paper" in extractors and gpu_id < 0:
                systems["literal paper model"] = literal(extractors["paper"], docs, ordered)
        if gpu_id < 0:
            systems["en_core_web_sm"] = whole_pipeline(nlp, docs, pairs)
        systems["floor"] = floor(docs)
        for system, rate in race(systems, docs, pairs).items():
            table.setdefault(system, []).append(f"{rate:,.0f}")
        print(f"{name}: {pairs:,} pairs in {sum(map(len, docs)):,} words")
    for system, rates in table.items():
        print(f"| {system} |", " | ".join(rates), "|")
    for name, extractor in extractors.items():
        base, added = one_sentence(nlp, extractor, workloads["dense"])
        print(f"one sentence, {name}: {added:.2f} ms on top of {base:.2f} ms, {added / base:.1%}")


if __name__ == "__main__":
    typer.run(main)
