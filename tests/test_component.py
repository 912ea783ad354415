import gc
import json
import pickle
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spacy
import torch
from helpers import (
    NAME,
    SMALL,
    as_examples,
    assert_same,
    blank,
    example_corpus,
    facts,
    fit,
    marked,
    needs_sm,
    python,
)
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc, Span
from spacy.training import Example
from thinc.api import Adam

from spacy_attncnn import Relation, get_relations, set_relations
from spacy_attncnn.models import chunks
from spacy_attncnn.models.tokens import Tokens
from spacy_attncnn.pipeline import candidates
from spacy_attncnn.pipeline.gold import align_gold
from spacy_attncnn.pipeline.label_choice import choose
from spacy_attncnn.training.corpus import unannotated

TEXT = "Ada Lindqvist works for Norvik Labs."
FACT = "Ada Lindqvist", "works_for", "Norvik Labs"


def test_it_learns_and_survives_saving(nlp):
    assert nlp.evaluate(example_corpus(nlp))["rel_micro_f"] > 0.95
    rebuilt = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    for other in rebuilt, pickle.loads(pickle.dumps(nlp)):
        docs = [example.predicted for example in example_corpus(other)]
        assert_same(other.get_pipe(NAME).pipe(docs), nlp.pipe(doc.text for doc in docs))


@given(seed=st.integers(), size=st.integers(1, 200))
def test_a_result_depends_on_neither_batch_nor_order(nlp, texts, seed, size):
    rng = random.Random(seed)
    chosen = [" ".join(rng.sample(texts, rng.randrange(4))) for _ in range(30)]
    assert_same(nlp.pipe(chosen, batch_size=size), map(nlp, chosen))


def test_chunks_change_nothing(nlp, texts, monkeypatch):
    expected, component = [nlp(text) for text in texts], nlp.get_pipe(NAME)
    monkeypatch.setattr(chunks, "CPU_CHUNK", 100)
    network, batch = component.model.shims[0].network, component.make_batch(expected)
    assert len(list(chunks.make_chunks(network, batch, split=True))) > 5
    assert_same(nlp.pipe(texts), expected)


def test_threads_and_memory_zones_change_nothing(nlp, texts):
    expected = [nlp(text) for text in texts] * 4
    with ThreadPoolExecutor(4) as pool:
        assert_same(pool.map(nlp, texts * 4), expected)
    strings = len(nlp.vocab.strings)
    with nlp.memory_zone():
        assert facts(nlp(TEXT + " Zyxxy")) == [FACT]
    assert len(nlp.vocab.strings) == strings


def test_child_processes_do_not_hang_after_threads(model_path):
    script = f"""
import spacy, torch
torch.set_num_threads(2)
nlp = spacy.load({str(model_path)!r})
texts = [{TEXT!r}] * 2000
list(nlp.pipe(texts))
assert all(len(doc._.relations) == 1 for doc in nlp.pipe(texts, n_process=2))
assert torch.get_num_threads() == 2
"""
    python("-c", script)


def test_running_twice_replaces_and_two_components_add(nlp, model_path):
    doc = nlp(TEXT)
    set_relations(doc, [Relation(doc[:1], "stale", doc[1:2])])
    assert facts(nlp(nlp(doc))) == [FACT]
    nlp.add_pipe(NAME, name="second", source=spacy.load(model_path))
    assert facts(nlp(nlp(TEXT))) == [FACT, FACT]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("text", ["", " ", "Nothing here.", "Only Bergen."])
def test_too_few_entities_is_quiet(nlp, text, capsys):
    assert nlp(text)._.relations == nlp(text)._.relation_attention == []
    assert capsys.readouterr() == ("", "")


def test_errors_say_what_to_do(nlp):
    for untrained in blank(), spacy.blank("de"):
        if not untrained.pipe_names:
            untrained.add_pipe(NAME)
        with pytest.raises(ValueError, match="not trained.*spacy train"):
            untrained("Ein Text")
    with nlp.select_pipes(disable="entity_ruler"), pytest.raises(ValueError, match="`ner`"):
        nlp(TEXT)
    with pytest.raises(ValueError, match="attncnn debug"):
        blank().initialize()
    tagged = blank(model={"pos_width": 4})
    gold = marked(tagged, "[a|X] [b|X]", (0, "r", 1), pos=["NOUN"] * 2)
    with pytest.raises(ValueError, match="no POS.*attribute_ruler"):
        fit(tagged, as_examples([gold]), 1)(marked(tagged, "[a|X] [b|X]"))
    with pytest.warns(UserWarning, match="knows only the entity types"):
        nlp(marked(nlp, "[a|GENE] [b|GENE]"))


@needs_sm
def test_sourcing_keeps_the_scores(nlp, texts):
    host = spacy.load("en_core_web_sm")
    component = host.add_pipe(NAME, source=nlp)
    docs = [nlp(text) for text in texts]
    assert_same(component.pipe(Doc(host.vocab).from_bytes(d.to_bytes()) for d in docs), docs)


def test_an_untyped_corpus_serves_every_type():
    nlp = blank()
    fit(nlp, as_examples([marked(nlp, "[a|ENTITY] causes [b|ENTITY]", (0, "cause", 1))]), 20)
    assert facts(nlp(marked(nlp, "[a|ORG] causes [b|GPE]"))) == [("a", "cause", "b")]


def test_threshold_is_overridden_at_load(model_path):
    def count(threshold):
        nlp = spacy.load(model_path, config={"components": {NAME: {"threshold": threshold}}})
        return len(facts(nlp("Orvane sued Vantrel over a patent.")))

    assert (count(0.0), count(None)) == (1, 0)
    with pytest.raises(ValueError, match="between 0 and 1"):
        count(40)


def test_decoding():
    logits = np.log([[0.1, 0.5, 0.4], [0.8, 0.1, 0.1], [0.15, 0.05, 0.8]], dtype=np.float32)

    def decode(threshold, allowed=(True, True, True), multi_label=False, every=False, merged=()):
        classes = np.array([[allowed]]), np.array(merged, int), np.empty((0, 2), int)
        rules = *classes, threshold, multi_label, every
        found, scores = choose(logits, np.zeros((3, 2), int), np.zeros(1, int), *rules)
        return [(*row, round(s, 2)) for row, s in zip(found.tolist(), scores.tolist(), strict=True)]

    assert decode(0.39) == [(0, 1, 0.5), (2, 2, 0.8)]
    assert decode(0.39, every=True) == [(0, 1, 0.5), (0, 2, 0.4), (2, 2, 0.8)]
    assert decode(0.6, multi_label=True, every=True) == [(0, 1, 0.83), (0, 2, 0.8), (2, 2, 0.84)]
    assert decode(0.0, allowed=(True, False, True)) == [(0, 2, 0.8), (1, 2, 0.11), (2, 2, 0.84)]
    assert decode(0.0, allowed=(True, False, False)) == []
    assert decode(0.6, merged=[1]) == [(0, 1, 0.9), (2, 1, 0.85)]
    assert decode(0.6, merged=[1], multi_label=True, every=True) == [(0, 1, 0.83), (2, 1, 0.84)]


def test_several_labels_on_a_pair_are_learnt_without_a_setting():
    nlp = blank()
    gold = marked(nlp, "[a|X] in [b|X]", (0, "in", 1), (0, "near", 1), (1, "has", 0))
    fit(nlp, as_examples([gold]), 30)
    assert facts(nlp(marked(nlp, "[a|X] in [b|X]"))) == facts(gold)


def test_two_labels_on_a_pair_are_learnt_however_rare():
    nlp = blank()
    golds = [marked(nlp, "[a|X] in [b|X]", (0, "in", 1))] * 60
    golds.append(marked(nlp, "[a|X] with [b|X]", (0, "in", 1), (0, "near", 1)))
    fit(nlp, as_examples(golds), 80)
    for gold in golds[0], golds[-1]:
        assert facts(nlp(unannotated(gold, entities=True))) == facts(gold)


def test_two_labels_on_a_pair_are_learnt_in_fine_tuning(nlp):
    text = "[Ada|PERSON] chairs [Orvane|ORG]"
    gold = marked(nlp, text, (0, "chairs", 1), (0, "works_for", 1))
    fit(nlp, as_examples([gold] * 20) + example_corpus(nlp), 60, initialize=False)
    assert facts(nlp(marked(nlp, text))) == facts(gold)


def test_without_learnt_type_pairs_a_label_joins_any_types():
    found = {}
    for learn in True, False:
        nlp = blank(learn_type_pairs=learn, model={"type_width": 0})
        golds = [marked(nlp, "[a|X] in [b|Y]", (0, "in", 1)), marked(nlp, "[a|Y] by [b|Y]")]
        found[learn] = facts(fit(nlp, as_examples(golds), 20)(marked(nlp, "[a|Y] in [b|Y]")))
    assert found == {True: [], False: [("a", "in", "b")]}


@pytest.mark.parametrize(("rate", "learnt"), [(0.0, True), (1.0, False)])
def test_entity_dropout_hides_the_names_and_nothing_else(rate, learnt):
    def loss(*texts):
        nlp = blank(entity_dropout=rate)
        golds = [marked(nlp, text, (0, label, 1)) for text, label in zip(texts, "ab", strict=True)]
        examples = as_examples(golds)
        return fit(nlp, examples, 40).update(examples, sgd=False)[NAME]

    assert (loss("[Ada|X] in [c|X]", "[Bob|X] in [c|X]") < 0.3) == learnt
    assert loss("[Ada|X] in [c|X]", "[Ada|X] at [c|X]") < 0.3


@pytest.mark.parametrize(("consistency", "passes"), [(0.0, 1), (1.0, 2)])
def test_r_drop_scores_each_pair_twice_with_other_dropout(consistency, passes):
    nlp, logits = blank(consistency=consistency), []
    examples = as_examples([marked(nlp, "[a|X] in [b|X]", (0, "in", 1))])
    network = fit(nlp, examples, 0).get_pipe(NAME).model.shims[0].network
    network.register_forward_hook(lambda *call: logits.append(tuple(call[2][0][0].tolist())))
    nlp.update(examples, drop=0.5)
    assert len(set(logits)) == len(logits) == passes


def test_scores_are_apart_from_annotating_and_from_the_loss(nlp):
    component = nlp.get_pipe(NAME)
    (example,) = as_examples([marked(nlp, "[a|PERSON] x [b|ORG]", (0, "works_for", 1))])
    scores = component.predict([example.x])
    assert facts(example.x) == []
    wanted = 1 + 2 * component.labels.index("works_for")
    logits = np.full_like(scores.logits, -30)
    logits[0, [0, wanted]] = np.log([0.2, 0.8])
    scores = scores._replace(logits=logits)
    component.set_annotations([example.x], scores)
    assert [(r.label, round(r.score, 3)) for r in get_relations(example.x)] == [("works_for", 0.8)]
    loss, gradient = component.get_loss([example], scores)
    assert loss == pytest.approx(-np.log(0.8), abs=1e-4)
    assert gradient[0, [0, wanted]].tolist() == pytest.approx([0.2, -0.2], abs=1e-4)


def test_a_symmetric_label_is_given_once(nlp):
    assert facts(nlp("Orvane is a partner of Vantrel.")) == [("Orvane", "partner_of", "Vantrel")]


def test_fine_tuning_adds_labels_and_types(nlp):
    before = nlp(TEXT)
    assert nlp.get_pipe(NAME).add_label("visits") == 1
    assert_same([nlp(TEXT)], [before])
    text = "[Ada|PERSON] wrote [Tides|BOOK]"
    new = as_examples([marked(nlp, text, (0, "wrote", 1))] * 20)
    fit(nlp, new + example_corpus(nlp), 40, initialize=False)
    assert facts(nlp(marked(nlp, text))) == [("Ada", "wrote", "Tides")]
    assert facts(nlp(TEXT)) == [FACT]


def test_averaged_weights_are_used_and_put_back(nlp):
    optimizer = Adam(0.05, use_averages=True)
    for _ in range(3):
        nlp.update(example_corpus(nlp), sgd=optimizer)

    def attention():
        nlp.get_pipe(NAME).threshold = 0
        return get_relations(nlp(TEXT))[0].attention.head.tolist()

    current = attention()
    with nlp.use_params(optimizer.averages):
        assert attention() != current
    assert attention() == current


def test_training_keeps_no_tensors_of_earlier_steps(nlp):
    examples, optimizer, counts = example_corpus(nlp)[:8], Adam(), []
    for _ in range(3):
        nlp.update(examples, sgd=optimizer)
        gc.collect()
        counts.append(sum(type(item) is torch.Tensor for item in gc.get_objects()))
    assert counts[1] == counts[2]


def test_what_is_not_annotated_or_aligned_is_unknown(nlp):
    def known(gold, text):
        doc = marked(nlp, text)
        tokens = Tokens([doc])
        return align_gold([Example(doc, gold)], tokens, candidates.sentence_pairs()(tokens)).known

    text = "[a b|X] [c|X] [d|X]"
    gold = marked(nlp, text)
    assert known(gold, text).tolist() == [False] * 3
    set_relations(gold, [Relation(gold.ents[0], "r", gold.ents[1])], pairs=[])
    assert known(gold, text).tolist() == [True, False, False]
    set_relations(gold, get_relations(gold))
    assert known(gold, text).tolist() == [True] * 3
    assert known(gold, "a [b|X] [c|X] [d|X]").tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("suggester", "expected"),
    [
        (candidates.sentence_pairs(), [[0, 1], [2, 3]]),
        (candidates.sentence_pairs(max_distance=0), [[2, 3]]),
        (candidates.window_pairs(max_distance=1), [[0, 1], [1, 2], [2, 3]]),
        (candidates.window_pairs(type_pairs=[["C", "A"]]), [[0, 2], [0, 3]]),
    ],
)
def test_candidates(nlp, suggester, expected):
    docs = [marked(nlp, "[a|A] x [b|B] . [c|C] [d|C]"), marked(nlp, "[e|A]")]
    assert suggester(Tokens(docs)).pairs.tolist() == expected


def test_overlapping_spans():
    nlp = blank(candidates={"@misc": "attncnn.sentence_pairs.v1", "spans_key": "sc"})
    gold = nlp.make_doc("Bank of Tessel")
    gold.spans["sc"] = [Span(gold, 0, 3, "ORG"), Span(gold, 2, 3, "GPE")]
    set_relations(gold, [Relation(gold.spans["sc"][0], "named_after", gold.spans["sc"][1])])
    (example,) = as_examples([gold])
    assert facts(fit(nlp, [example], 20)(example.predicted)) == facts(gold)
    with pytest.raises(ValueError, match="spancat"):
        nlp("Bank of Tessel")


def test_a_long_text_without_sentences_is_read_to_its_end(nlp):
    nlp.remove_pipe("sentencizer")
    doc = nlp("Bergen and so on " * 2000 + "and so on " * 40 + TEXT)
    assert facts(doc) == [FACT]
    assert len(get_relations(doc)[0].attention.span) < 30


def test_too_many_pairs_are_refused(nlp):
    doc = Doc(nlp.vocab, ["a"] * 25_000, ents=["B-ORG"] * 25_000)
    with pytest.raises(ValueError, match="limit is 2,000,000"):
        nlp.get_pipe(NAME)(doc)


def test_a_language_without_spaces():
    nlp = blank("zh")

    def doc(text, label=None):
        doc = nlp.make_doc(text)
        doc.ents = [Span(doc, 0, 2, "PERSON"), Span(doc, len(doc) - 2, len(doc), "GPE")]
        set_relations(doc, [Relation(doc.ents[0], label, doc.ents[1])] if label else [])
        return doc

    fit(nlp, as_examples([doc("李明出生于北京", "born_in"), doc("李明访问了北京")]), 40)
    assert facts(nlp(doc("李明出生于上海"))) == [("李明", "born_in", "上海")]
    assert facts(nlp(doc("李明访问了上海"))) == []


def test_training_beside_ner_on_a_shared_tok2vec():
    nlp = spacy.blank("en")
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": 96}
    nlp.add_pipe("tok2vec")
    nlp.add_pipe("ner")
    nlp.add_pipe(NAME, config={"model": SMALL | {"tok2vec": listener, "spelling_width": 0}})
    examples = [Example(nlp.make_doc(eg.text), eg.reference) for eg in example_corpus(nlp)]
    nlp.initialize(lambda: examples)
    optimizer = Adam(0.003)
    for _ in range(80):
        nlp.update(random.sample(examples, 16), sgd=optimizer)
    nlp.update([Example.from_dict(nlp.make_doc("No pairs"), {})], sgd=optimizer)
    assert nlp.evaluate(examples)["rel_micro_f"] > 0.7
    with nlp.select_pipes(disable="tok2vec"), pytest.raises(ValueError, match="has not run"):
        nlp(TEXT)


def edit_cfg(folder, **changes):
    (folder / "cfg").write_text(json.dumps(json.loads((folder / "cfg").read_text()) | changes))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: (f / "model").write_bytes((f / "model").read_bytes()[:-9]), "cut short"),
        (lambda f: (f / "model").write_bytes(pickle.dumps(print)), "edited"),
        (lambda f: (f / "model").unlink(), "is missing"),
        (lambda f: (f / "cfg").write_text("["), "cannot be read"),
        (lambda f: edit_cfg(f, threshold=0.9), "config.cfg"),
        (lambda f: edit_cfg(f, format=3), "version 3.*Upgrade"),
    ],
)
def test_a_damaged_model_is_refused(model_path, tmp_path, damage, message):
    copy = shutil.copytree(model_path, tmp_path / "model")
    damage(copy / NAME)
    with pytest.raises(ValueError, match=message):
        spacy.load(copy)
