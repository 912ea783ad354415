"""How time and memory grow, how long loading takes, and the commands on small and large inputs."""

import gc
import json
import subprocess
import sys
import time
from collections import deque
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

import psutil
import spacy
import torch
import typer
from spacy.tokens import Doc, DocBin
from workloads import load_workloads

app = typer.Typer()


def measure(work, process=None):
    """Seconds, and the peak MB of a process with its children above what it had at the start."""
    process, done, samples = process or psutil.Process(), Event(), []

    def watch():
        while not samples or not done.wait(0.02):
            try:
                samples.append(sum(p.memory_info().rss for p in (process, *process.children(True))))
            except psutil.Error:
                samples.append(0)

    gc.collect()
    watcher = Thread(target=watch)
    watcher.start()
    start = time.perf_counter()
    work()
    seconds = time.perf_counter() - start
    done.set()
    watcher.join()
    return f"{seconds:.2f} s, {(max(samples) - samples[0]) / 1e6:.0f} MB"


def command(*arguments):
    child = psutil.Popen(
        [sys.executable, "-m", "spacy_attncnn", *map(str, arguments)], stdout=subprocess.DEVNULL
    )
    result = measure(child.wait, child)
    assert child.wait() == 0
    return result


@app.command()
def component(data: Path):
    """The bundled model, with every pair of types allowed."""
    torch.set_num_threads(1)
    nlp = spacy.load("en_core_web_sm")
    sentences = load_workloads(data)["dense"]
    extractor = nlp.add_pipe("relation_attncnn", config={"learn_type_pairs": False})
    print("add_pipe and load:", measure(lambda: nlp.create_pipe("relation_attncnn").threshold))
    print("first prediction:", measure(lambda: extractor(sentences[0])))
    list(extractor.pipe(sentences))
    for sentence in sentences:
        sentence.user_data.clear()
        sentence.tensor = sentence.tensor[:0]
    whole = Doc.from_docs(sentences)

    def grow(copies):
        docs, joined = [d.copy() for d in sentences * copies], Doc.from_docs([whole] * copies)
        print(f"{len(docs):,} Docs:", measure(lambda: list(extractor.pipe(docs))))
        print(f"{len(joined.text):,} characters:", measure(lambda: extractor(joined)))
        print("to a DocBin:", measure(lambda: DocBin(docs=docs, store_user_data=True).to_bytes()))

    grow(1)
    grow(10)
    crowded = Doc(
        nlp.vocab, ["Oslo", ","] * 300, pos=["PROPN", "PUNCT"] * 300, ents=["B-GPE", "O"] * 300
    )
    print("one sentence of 300 entities:", measure(lambda: extractor(crowded)))

    def stream(start, end):
        for zone in range(start, end, 1000):
            with nlp.memory_zone():
                deque(extractor.pipe(fresh(nlp.vocab, n) for n in range(zone, zone + 1000)), 0)

    print("10,000 Docs in memory zones:", measure(lambda: stream(0, 10_000)))
    print("100,000 more:", measure(lambda: stream(10_000, 110_000)))


def fresh(vocab, number):
    """A Doc with a word that no other has."""
    words, ents = [f"Ada{number}", "of", "Oslo"], ["B-PERSON", "O", "B-GPE"]
    return Doc(vocab, words, pos=["PROPN", "ADP", "PROPN"], ents=ents)


@app.command()
def commands(data: Path, model: Path):
    """`model` is trained on SemEval."""
    extractor = spacy.load(model).get_pipe("relation_attncnn")
    print("loading the component:", measure(lambda: extractor.from_disk(model / extractor.name)))
    records = (data / "semeval2010/TRAIN_FILE.TXT").read_text().strip().split("\n\n")
    with TemporaryDirectory() as folder:
        source, corpus = Path(folder, "in.txt"), Path(folder, "out.spacy")
        for count in 80, 8000:
            source.write_text("\n\n".join(records[:count]))
            print(f"convert {count}:", command("convert", source, "-o", corpus))
            print(f"debug {count}:", command("debug", corpus))
            print(f"evaluate {count}:", command("evaluate", model, corpus))


@app.command()
def cluster(data: Path, documents: int, workers: int, model: str = "en_core_web_sm"):
    """One-sentence documents, each with a word of its own. 0 workers is the plain process."""
    items = json.loads((data / "redocred/dev_revised.json").read_text("utf-8"))
    texts = islice(cycle(" ".join(words) for item in items for words in item["sents"]), documents)
    with TemporaryDirectory() as folder:
        source = Path(folder, "in.jsonl")
        source.write_text(
            "".join(json.dumps({"text": f"{t} x{n}"}) + "\n" for n, t in enumerate(texts))
        )
        options = [
            "--model",
            model,
            "-o",
            Path(folder, "out.parquet"),
            *["--workers", workers] * bool(workers),
        ]
        print(f"{documents:,} documents, {workers} workers:", command("extract", source, *options))


if __name__ == "__main__":
    app()
