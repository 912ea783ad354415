"""Write general English for distillation: WordNet's glosses, and the Brown and ABC corpora as raw
text. None of their annotation is used.
"""

import random
import re
from pathlib import Path

import nltk
import srsly
import typer
from nltk.corpus import abc, brown, wordnet
from spacy.vocab import Vocab

from spacy_attncnn.training.corpus import read_docs


def sentences():
    for synset in wordnet.all_synsets():
        name = synset.lemma_names()[0]
        if synset.pos() == "n" and name.isalpha() and name.islower():
            yield f"The {name} is {synset.definition().split(';')[0]}."
        yield from synset.examples()
    yield from (" ".join(words) for words in brown.sents())
    yield from re.split(r"(?<=[.?!])\s+|\n", abc.raw())


def runs(text):
    """Each six words in a row, or the whole of a shorter text."""
    words = re.findall(r"\w+", text.lower())
    return {tuple(words[i : i + 6]) for i in range(max(len(words) - 5, 1))}


def main(output: Path, held_out: list[Path], count: int = 25_000):
    """Leaves out every sentence that has six words in a row from a HELD_OUT .spacy file."""
    taken = {run for path in held_out for doc in read_docs(path, Vocab()) for run in runs(doc.text)}
    for name in "wordnet", "omw-1.4", "brown", "abc":
        try:
            nltk.data.find(f"corpora/{name}")
        except LookupError:
            nltk.download(name, raise_on_error=True)
    texts = {text for text in sentences() if 6 <= len(text.split()) <= 40}
    texts = sorted(text for text in texts if taken.isdisjoint(runs(text)))
    srsly.write_jsonl(output, ({"text": text} for text in random.Random(0).sample(texts, count)))


if __name__ == "__main__":
    typer.run(main)
