"""The Docs that the speed benchmarks run on, with tokens, POS tags and entities given."""

from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import spacy
from spacy.tokens import Doc

from spacy_attncnn.formats.convert import convert
from spacy_attncnn.training.corpus import unannotated


def load_workloads(data):
    """Sparse: SemEval's test set. Dense: 100 Re-DocRED documents by sentence. Long: them whole."""
    nlp = spacy.load("en_core_web_sm", enable=["tok2vec", "tagger", "attribute_ruler"])

    def read(name, limit=None):
        golds = islice(convert(Path(data, name), nlp, Counter()), limit)
        docs = []
        for gold in golds:
            docs.append(doc := unannotated(gold, entities=True))
            doc.spans.clear()
            starts = gold.to_array("SENT_START").astype(np.int64) == 1
            doc.from_array(["SENT_START"], np.where(starts, 1, -1).astype(np.uint64))
        return list(nlp.pipe(docs))

    documents = read("redocred/dev_revised.json", 100)
    return {
        "sparse": read("semeval2010/TEST_FILE_FULL.TXT"),
        "dense": [sentence.as_doc() for doc in documents for sentence in doc.sents],
        "long": [Doc.from_docs(documents[start : start + 25]) for start in range(0, 100, 25)],
    }


def count_pairs(name, docs):
    """SemEval has one marked pair a sentence. Elsewhere, each ordered pair in a sentence counts."""
    if name == "sparse":
        return len(docs)
    sizes = [len(sentence.ents) for doc in docs for sentence in doc.sents]
    return sum(size * (size - 1) for size in sizes)
