"""The component in the set-ups that people deploy it in."""

import os
import pickle
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import numpy as np
import pytest
import spacy
import torch
from helpers import NAME, ROOT, assert_same, blank, example_corpus, facts, marked, python
from hypothesis import given
from hypothesis import strategies as st
from torch.overrides import TorchFunctionMode

from spacy_attncnn.errors import InputError
from spacy_attncnn.models import shim
from spacy_attncnn.pipeline.candidates import sentence_pairs

TEXT = "Ada Lindqvist works for Norvik Labs."
FACT = "Ada Lindqvist", "works_for", "Norvik Labs"


def test_spawned_processes_after_a_call(model_path, tmp_path):
    (tmp_path / "main.py").write_text(f"""
import multiprocessing, spacy
if __name__ == "__main__":
    multiprocessing.set_start_method("spawn")
    nlp = spacy.load({str(model_path)!r})
    score = nlp({TEXT!r})._.relations[0].score
    docs = [*nlp.pipe([{TEXT!r}] * 8, n_process=2, batch_size=2), nlp({TEXT!r})]
    assert all(abs(doc._.relations[0].score - score) < 1e-4 for doc in docs)
""")
    python(tmp_path / "main.py")


def test_an_unpickled_pipeline_has_its_extension(nlp):
    data = pickle.dumps(nlp)
    spacy.tokens.Doc.remove_extension("relations")
    assert len(pickle.loads(data)(TEXT)._.relations) == 1


def test_no_folder_can_be_written(tmp_path):
    """A file stands where each cache folder would go, which stops root too."""
    package = tmp_path / "spacy_attncnn"
    ignored = shutil.ignore_patterns("__pycache__", "model")
    shutil.copytree(ROOT / "spacy_attncnn", package, ignore=ignored)
    for folder in [package, *filter(os.path.isdir, package.rglob("*"))]:
        (folder / "__pycache__").touch()
    nowhere = str(package / "__pycache__" / "home")
    variables = {"HOME": nowhere, "XDG_CACHE_HOME": nowhere, "PYTHONPATH": str(tmp_path)}
    script = """
import spacy
from spacy_attncnn.models.tokens import Tokens
from spacy_attncnn.pipeline import label_choice
tokens = Tokens([spacy.blank("en")("Ada Lee")])
print(label_choice.__file__, label_choice.text_lengths(tokens.table, tokens.bounds))
"""
    printed = python("-c", script, cwd=tmp_path, env=os.environ | variables).stdout
    assert str(package) in printed and "[7]" in printed


def test_the_device_is_the_one_chosen_at_creation_in_any_thread(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(shim, "get_torch_default_device", lambda: torch.device("meta"))
        with pytest.warns(UserWarning, match="meta"):  # which holds no values to load
            component = spacy.blank("en").add_pipe(NAME)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(component.add_label, "new").result()  # builds a larger network
    assert {p.device.type for p in component.model.shims[0].network.parameters()} == {"meta"}


def test_no_float64_which_apple_silicon_lacks():
    dtypes = set()

    class Watch(TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            result = function(*args, **(kwargs or {}))
            dtypes.add(getattr(result, "dtype", None))
            return result

    nlp = blank()
    examples = example_corpus(nlp)
    optimizer = nlp.initialize(lambda: examples)
    with Watch():
        nlp.update(examples, sgd=optimizer, drop=0.2)
    assert torch.float32 in dtypes and torch.float64 not in dtypes


@given(seed=st.integers())
def test_a_candidate_function_may_give_any_order(nlp, texts, seed):
    rng = random.Random(seed)

    def shuffled(tokens):
        spans, labels, bounds, pairs = found = sentence_pairs()(tokens)
        order = np.array(rng.sample(range(len(spans)), len(spans)))
        turned = [rng.sample(pair, 2) for pair in order.argsort()[pairs].tolist() * 2]
        rng.shuffle(turned)
        return type(found)(spans[order].astype("int32"), labels[order], bounds[order], turned)

    chosen, component = rng.sample(texts, 5), nlp.get_pipe(NAME)
    component.candidates = sentence_pairs()
    expected = list(nlp.pipe(chosen))
    component.candidates = shuffled
    assert_same(nlp.pipe(chosen), expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pairs": [[0, 4]]}, r"\[0, 4\] is not two of 4 entities"),
        ({"pairs": [[-1, 0]]}, "is not two of"),
        ({"pairs": [[1, 1]]}, "to itself"),
        ({"pairs": [[1, 2]]}, "two Docs"),
        ({"pairs": [0, 1]}, "rows of two"),
        ({"pairs": [[0.0, 1.0]]}, "whole numbers"),
        ({"spans": [[0, 1], [2, 2], [3, 4], [5, 6]]}, "empty"),
        ({"spans": [[0, 1], [2, 3], [3, 4], [5, 60]]}, "outside"),
        ({"bounds": [[0, 6]] * 4}, "outside"),
        ({"labels": [1]}, "a row for each"),
    ],
)
def test_invalid_candidates_get_an_error(nlp, change, message):
    component = nlp.get_pipe(NAME)
    component.candidates = lambda tokens: sentence_pairs()(tokens)._replace(**change)
    with pytest.raises(InputError, match=message):
        component.predict([marked(nlp, "[a|PERSON] joined [b|ORG]") for _ in range(2)])


@given(seed=st.integers())
def test_a_candidate_function_may_give_spans(nlp, texts, seed):
    rng = random.Random(seed)

    def in_sentences(docs):
        pairs = [p for doc in docs for s in doc.sents for p in permutations(s.ents, 2)]
        return iter(rng.sample(pairs, len(pairs)))

    chosen = [" ".join(rng.sample(texts, rng.randrange(3))) for _ in range(4)]
    component = nlp.get_pipe(NAME)
    component.candidates = sentence_pairs()
    expected = list(nlp.pipe(chosen))
    for function in in_sentences, lambda docs: sentence_pairs()(docs).span_pairs(docs):
        component.candidates = function
        assert_same(nlp.pipe(chosen), expected)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda docs: None, "pairs of Spans, got NoneType"),
        (lambda docs: docs[0].ents, "not two Spans"),
        (lambda docs: [(0, 1)], "not two Spans"),
        (lambda docs: [docs[0].copy().ents], "Docs that it was given"),
        (lambda docs: [(docs[0].ents[0], docs[1].ents[1])], "two Docs"),
        (lambda docs: [(docs[0].ents[0], docs[0][:0])], "empty"),
        (lambda docs: [(docs[0].ents[0], docs[0][:1])], "to itself"),
    ],
)
def test_invalid_spans_get_an_error(nlp, function, message):
    nlp.get_pipe(NAME).candidates = function
    with pytest.raises(InputError, match=message):
        nlp.get_pipe(NAME).predict([marked(nlp, "[a|PERSON] joined [b|ORG]") for _ in range(2)])


def test_a_candidate_function_may_find_nothing(nlp):
    nlp.get_pipe(NAME).candidates = lambda tokens: sentence_pairs()(tokens)._replace(pairs=[])
    assert facts(nlp(TEXT)) == []
