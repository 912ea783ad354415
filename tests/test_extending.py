"""The features of docs/extending.md, and a model that is not ours."""

import runpy

import numpy as np
import pytest
import spacy
import torch
from helpers import EXAMPLE, NAME, ROOT, as_examples, facts, fit, marked
from spacy.cli.train import train
from test_docs import blocks
from thinc.api import Linear, Model, chain

from spacy_attncnn import get_relations
from spacy_attncnn.errors import InputError

PAGE = ROOT / "docs/extending.md"


@pytest.mark.parametrize("entries", [["is_number"], ["is_number", "gap"]])
def test_a_feature_is_one_file_and_a_config_entry(cli, tmp_path, entries):
    """With the token feature alone the network runs on NumPy, and with both in PyTorch."""
    (tmp_path / "features.py").write_text(blocks(PAGE, "python")[0])
    runpy.run_path(str(tmp_path / "features.py"))
    corpus, config = tmp_path / "a.spacy", tmp_path / "a.cfg"
    cli("convert", EXAMPLE, "-o", corpus)
    cli("init-config", config, "--tagger", "none", "--vectors", "none")
    added = blocks(PAGE, "ini")[0].split("\n\n")[: len(entries)]
    config.write_text("\n\n".join([config.read_text(), *added]))
    overrides = {"paths.train": str(corpus), "paths.dev": str(corpus), "training.max_steps": 30}
    overrides["training.optimizer.learn_rate.warmup_steps"] = 2
    train(config, tmp_path / "out", overrides=overrides)

    def predicted(spoilt=None):
        nlp = spacy.load(tmp_path / "out/model-last")
        network = nlp.get_pipe(NAME).model.shims[0].network
        assert network.takes_numpy == ("gap" not in entries)
        for name, parameter in network.named_parameters():
            if f".{spoilt}." in name:
                parameter.data = 9 * torch.randn_like(parameter)
        return get_relations(nlp(marked(nlp, "[Ada|PERSON] works for [Orvane|ORG] .")))

    (rel,) = predicted()
    assert rel.label == "works_for"
    for entry in entries:
        assert [r.score for r in predicted(entry)] != [pytest.approx(rel.score, abs=1e-6)]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"embedding": {"a": {"@layers": "attncnn.Attention.v1"}}}, "must be a .* TokenFeature"),
        ({"features": {"a": {"@layers": "attncnn.Attention.v1"}}}, "need a pair feature"),
        ({"embedding": {"type": {"@layers": "attncnn.Pos.v1"}}}, "reserves the name"),
        ({"scorer": {"@layers": "attncnn.Scorer.v1", "hiden_width": 3}}, "hiden_width"),
        ({"scorer": {"@layers": "attncnn.Scorer.v1", "hidden_width": -3}}, "0 or more"),
        ({"encoder": "none"}, "encoder"),
    ],
)
def test_a_wrong_part_is_named(model, message):
    with pytest.raises(ValueError, match=message):
        spacy.blank("en").add_pipe(NAME, config={"model": model})


@spacy.registry.architectures("test.BagOfWords.v1")
def bag_of_words(spoil: bool = False):
    def words_between(model, batch, is_train):
        rows = np.zeros((len(batch.candidates.pairs) + spoil, 64), np.float32)
        for row, (one, other) in zip(rows, batch.span_pairs(), strict=False):
            row[[token.orth % 64 for token in one.doc[one.end : other.start]]] = 1
        return rows, lambda gradient: None

    return chain(Model("between", words_between), Linear(nI=64))


def foreign(**settings):
    nlp = spacy.blank("en")
    nlp.add_pipe(NAME, config={"model": {"@architectures": "test.BagOfWords.v1", **settings}})
    golds = [marked(nlp, "[a|X] joined [b|Y]", (0, "in", 1)), marked(nlp, "[a|X] sued [b|Y]")]
    golds += [marked(nlp, "[b|Y] hired [a|X]", (1, "in", 0))]
    return fit(nlp, as_examples(golds), 60)


def test_any_model_that_keeps_the_contract(tmp_path):
    foreign().to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    doc = nlp(marked(nlp, "[c|Y] hired [d|X]"))
    assert facts(doc) == [("d", "in", "c")] and doc._.relation_attention == [None]
    with pytest.raises(InputError, match="no `resize`"):
        nlp.get_pipe(NAME).add_label("new")


def test_a_model_that_breaks_the_contract_gets_an_error():
    with pytest.raises(InputError, match=r"must give float32 logits of the shape \(3, 3\)"):
        foreign(spoil=True)
