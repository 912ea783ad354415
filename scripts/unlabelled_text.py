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


def sentences():
    for synset in wordnet.all_synsets():
        name = synset.lemma_names()[0]
        if synset.pos() == "n" and name.isalpha() and name.islower():
            yield f"The {name} is {synset.definition().split(';')[0]}."
        yield from synset.examples()
    yield from (" ".join(words) for words in brown.sents())
    yield from re.split(r"(?<=[.?!])\s+|\n", abc.raw())


def main(output: Path, count: int = 65_000):
    for name in "wordnet", "omw-1.4", "brown", "abc":
        try:
            nltk.data.find(f"corpora/{name}")
        except LookupError:
            nltk.download(name, raise_on_error=True)
    texts = sorted({text for text in sentences() if 6 <= len(text.split()) <= 40})
    srsly.write_jsonl(output, ({"text": text} for text in random.Random(0).sample(texts, count)))


if __name__ == "__main__":
    typer.run(main)
