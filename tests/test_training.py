import json
import shutil

import pytest
import spacy
import torch
from helpers import EXAMPLE, NAME, ROOT, assert_same, facts, marked, needs_sm, python, write_vectors
from spacy.cli import debug_config, debug_data
from spacy.cli.train import train
from spacy.tokens import Span
from spacy.util import load_config
from spacy.vocab import Vocab
from thinc.util import has_cupy_gpu

from spacy_attncnn.cli.corpus import PRESETS
from spacy_attncnn.training.corpus import make_corpus, read_docs, write_docs

PLAIN = "--tagger", "none", "--vectors", "none"
MODEL = f"components.{NAME}.model"
TEXT = "Ada Lindqvist works for Norvik Labs."
FACT = "Ada Lindqvist", "works_for", "Norvik Labs"
needs_gpu = pytest.mark.skipif(not has_cupy_gpu, reason="needs a GPU and CuPy")


@pytest.fixture
def corpus(cli, tmp_path):
    cli("convert", EXAMPLE, "-o", tmp_path / "train.spacy", "--dev", tmp_path / "dev.spacy")
    return tmp_path


@pytest.fixture
def workflow(cli, corpus):
    """init-config, spacy train and evaluate. Gives the model's folder and its scores."""

    def run(*options, steps=150, gpu=False, **overrides):
        config, output = corpus / "config.cfg", corpus / "out"
        cli("init-config", config, "--corpus", corpus / "train.spacy", *options)
        overrides |= {
            f"paths.{split}": str(corpus / f"{split}.spacy") for split in ("train", "dev")
        }
        overrides |= {"training.max_steps": steps, "training.eval_frequency": steps}
        if gpu:  # in a process of its own, since spaCy's choice of device is global
            flags = (f"--{key}={value}" for key, value in overrides.items())
            python("-m", "spacy", "train", config, "-o", output, "--gpu-id", 0, *flags)
        else:
            train(config, output, overrides=overrides)
        cli("evaluate", output / "model-last", corpus / "dev.spacy", "-o", corpus / "scores.json")
        return output / "model-last", json.loads((corpus / "scores.json").read_text())

    return run


@pytest.fixture
def tiny_transformer(tmp_path):
    pytest.importorskip("spacy_transformers")
    from transformers import BertConfig, BertModel, BertTokenizer

    words = {token.lower_ for token in spacy.blank("en")(EXAMPLE.read_text())}
    vocab = {
        w: i for i, w in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(words)])
    }
    BertTokenizer(vocab=vocab, model_max_length=512).save_pretrained(tmp_path / "bert")
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(vocab), intermediate_size=32, **sizes)).save_pretrained(
        tmp_path / "bert"
    )
    return str(tmp_path / "bert")


@pytest.mark.parametrize("preset", PRESETS)
def test_configs_are_what_init_config_writes(cli, tmp_path, preset):
    cli("init-config", tmp_path / "a.cfg", "--preset", preset)
    assert (tmp_path / "a.cfg").read_text() == (ROOT / "configs" / f"{preset}.cfg").read_text()
    assert "--force" in cli("init-config", tmp_path / "a.cfg", status=1)


@needs_sm
def test_gold_entities_with_a_sourced_tagger(workflow, cli, corpus):
    model, scores = workflow("--vectors", "none")
    assert scores["rel_micro_f"] > 0.9 and "end_to_end" not in scores
    nlp = spacy.load(model)
    assert nlp.get_pipe(NAME).scheme.symmetric == {"partner_of"}
    doc = nlp(marked(nlp, "[Ada|PERSON] works for [Orvane|ORG] ."))
    assert doc[2].pos_ == "ADP" and facts(doc) == [("Ada", "works_for", "Orvane")]
    assert nlp.resume_training().learn_rate is not None
    cli("tune", model, corpus / "dev.spacy")
    assert (
        spacy.load(model).get_pipe(NAME).threshold
        == load_config(model / "config.cfg")["components"][NAME]["threshold"]
    )


@pytest.mark.parametrize("shared", [[], ["--shared-tok2vec"]])
def test_together_with_ner(workflow, corpus, shared):
    model, scores = workflow(*PLAIN, "--entities", "train", *shared, steps=250)
    assert scores["end_to_end"]["rel_micro_f"] > 0.7
    own = spacy.cli.evaluate(str(model), corpus / "dev.spacy")
    assert own["rel_micro_f"] == scores["end_to_end"]["rel_micro_f"]
    if shared:
        printed = python("-m", "spacy", "evaluate", model, corpus / "dev.spacy").stdout
        assert "works_for" in printed and f"{100 * own['rel_micro_f']:.2f}" in printed


def test_behind_frozen_entities(workflow, model_path):
    model, scores = workflow(*PLAIN, "--entities", model_path)
    assert scores["end_to_end"]["rel_micro_f"] > 0.9
    assert facts(spacy.load(model)(TEXT)) == [FACT]


def test_starting_from_a_trained_model(workflow, model_path):
    assert workflow(*PLAIN, "--start-from", model_path, steps=2)[1]["rel_micro_f"] > 0.9


def test_the_paper_preset(workflow, tmp_path):
    write_vectors(
        tmp_path / "v.txt",
        sorted({t.text for t in spacy.blank("en")(EXAMPLE.read_text()) if t.is_alpha}),
    )
    _, scores = workflow(
        "--preset", "paper", "--tagger", "none", "--vectors", tmp_path / "v.txt", steps=300
    )
    assert scores["rel_micro_f"] > 0.8


@pytest.mark.parametrize("gpu", [False, pytest.param(True, marks=needs_gpu)])
def test_the_transformer_preset(workflow, tiny_transformer, gpu):
    overrides = {f"{MODEL}.tok2vec.name": tiny_transformer}
    overrides["training.optimizer.learn_rate.initial_rate"] = 0.0005
    model, scores = workflow("--preset", "transformer", steps=120, gpu=gpu, **overrides)
    assert scores["rel_micro_f"] > 0.7
    nlp = spacy.load(model)
    assert [facts(doc) for doc in nlp.pipe(["", marked(nlp, "[Orvane|ORG] .")])] == [[], []]
    nlp.get_pipe(NAME).threshold = 0
    batch = marked(nlp, "[Ada|PERSON] works for [Orvane|ORG] ."), nlp.make_doc(" ")
    batch[1].set_ents([])
    assert [len(facts(doc)) for doc in nlp.pipe(batch)] == [1, 0]
    texts = [f"{'and ' * n}[Ada|PERSON] works for [Orvane|ORG] ." for n in (200, 0, 900, 30, 1)]
    assert_same(nlp.pipe(marked(nlp, t) for t in texts), [nlp(marked(nlp, t)) for t in texts])


@needs_gpu
def test_a_model_trained_on_gpu_predicts_the_same_on_cpu(workflow, corpus):
    model, scores = workflow(*PLAIN, gpu=True)
    assert scores["rel_micro_f"] > 0.9
    for gpu_id in -1, 0:
        options = "--model", model, "-o", corpus / f"on{gpu_id}.spacy", "--gpu-id", gpu_id
        python("-m", "spacy_attncnn", "extract", corpus / "dev.spacy", *options)
    assert_same(*(read_docs(corpus / f"on{gpu_id}.spacy", Vocab()) for gpu_id in (-1, 0)))


def test_debug_and_init_config_find_what_the_default_misses(cli, nlp, tmp_path):
    path = tmp_path / "a.spacy"
    write_docs([marked(nlp, "[a|X] . b c [d|Y]", (0, "r", 1)), marked(nlp, "[e|X] [f|X]")], path)
    printed = cli("debug", path, "--dev", path)
    for words in "miss 1 of 1", "window_pairs", "max_distance = 3", "2 texts are shared", "from: 1":
        assert words in printed
    cli("init-config", tmp_path / "a.cfg", "--corpus", path, *PLAIN)
    assert "miss 0 of 1" in cli("debug", path, "--config", tmp_path / "a.cfg")


def test_pairs_across_sentences_are_reached_and_scored_as_in_use(workflow, cli, corpus, model_path):
    source = ROOT / "tests/faults/convert/pair-across-sentences.csv"
    cli("convert", source, "-o", corpus / "train.spacy", "--dev", corpus / "dev.spacy")
    golds = list(read_docs(corpus / "dev.spacy", Vocab()))
    for gold in golds:  # as a corpus may claim, and no segmenter would find
        for token in gold[1:]:
            token.is_sent_start = False
    write_docs(golds, corpus / "dev.spacy")
    model, scores = workflow(*PLAIN, steps=60)
    nlp = spacy.load(model)
    for gold in golds:
        doc = nlp.make_doc(gold.text)
        doc.ents = [doc.char_span(e.start_char, e.end_char, e.label_) for e in gold.ents]
        assert facts(nlp(doc)) == facts(gold)
    assert scores["rel_micro_f"] == 1
    config = model / "config.cfg"
    config.write_text(config.read_text().replace("window_pairs", "sentence_pairs"))
    cli("evaluate", model, corpus / "dev.spacy", "-o", corpus / "scores.json")
    assert json.loads((corpus / "scores.json").read_text())["rel_micro_f"] == 0
    assert "no gold relation at any threshold" in cli("tune", model, corpus / "dev.spacy", status=1)


@needs_sm
def test_training_sees_the_pipelines_tokens_tags_and_sentences(tmp_path):
    nlp = spacy.load("en_core_web_sm", exclude=["parser", "ner", "lemmatizer"])
    nlp.add_pipe("sentencizer")
    gold = marked(nlp, "[Ada|X] left ! [Orvane|X] co-founders wept", (0, "r", 1), pos=["X"] * 6)
    write_docs([gold], tmp_path / "a.spacy")
    (example,) = make_corpus(tmp_path / "a.spacy", components=nlp.pipe_names)(nlp)
    seen = ["ORTH", "POS", "SENT_START"]
    assert example.x.to_array(seen).tolist() == nlp(gold.text).to_array(seen).tolist()


def test_an_ner_trains_on_an_entity_that_holds_a_full_stop(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("ner")
    write_docs([marked(nlp, "[Ada|X] left . She joined [Wow ! Labs|X]")], tmp_path / "a.spacy")
    read = make_corpus(tmp_path / "a.spacy", gold_entities=False, components=["sentencizer"])
    (example,) = read(nlp)
    nlp.initialize(lambda: [example])
    assert nlp.update([example])["ner"] > 0
    assert [s[0].text for s in example.x.sents] == ["Ada", "She"]
    assert [s[0].text for s in nlp(example.x.copy()).sents] == ["Ada", "She", "Labs"]


def test_gold_types_are_mapped_to_a_frozen_ners(workflow, corpus, model_path):
    for split in "train", "dev":
        docs = list(read_docs(corpus / f"{split}.spacy", Vocab()))
        for doc in docs:
            names = {"PERSON": "Peop", "ORG": "Firm", "GPE": "Site"}
            doc.ents = [Span(doc, e.start, e.end, names[e.label_]) for e in doc.ents]
        write_docs(docs, corpus / f"{split}.spacy")
    model, scores = workflow(*PLAIN, "--entities", model_path)
    assert scores["rel_micro_f"] == scores["end_to_end"]["rel_micro_f"] > 0.9
    assert facts(spacy.load(model)(TEXT)) == [FACT]


def test_init_config_names_what_would_fail(cli, nlp, tmp_path, model_path):
    train, dev = tmp_path / "train.spacy", tmp_path / "dev.spacy"
    write_docs([marked(nlp, "[a|X] binds [b|X]", (0, "binds", 1))], train)
    write_docs([marked(nlp, "[a|X] cuts [b|X]", (0, "cuts", 1))], dev)
    command = "init-config", tmp_path / "a.cfg", "--corpus", train, *PLAIN
    assert "--entities train" in cli(*command, "--entities", model_path, status=1)
    assert "'bind', but the labels are binds" in cli(*command, "--symmetric", "bind", status=1)
    assert "Every annotated pair" in cli(*command)
    printed = cli("debug", train, "--dev", dev)
    assert "Every annotated pair" in printed and "a miss: cuts" in printed


@needs_sm
@pytest.mark.parametrize("preset", ["default", "paper", "question_deep"])
def test_spacys_own_debug_commands_run(corpus, preset, capsys):
    config = ROOT / "configs" / f"{preset}.cfg"
    overrides = {f"paths.{split}": str(corpus / f"{split}.spacy") for split in ("train", "dev")}
    overrides["paths.vectors"] = None
    debug_config(config, overrides=overrides, show_funcs=True, show_vars=True)
    assert "Config is valid" in capsys.readouterr().out
    if preset == "default":
        debug_data(config, config_overrides=overrides, silent=False)
        assert "Corpus is loadable" in capsys.readouterr().out
        flags = (
            f"--{key}={'null' if value is None else value}" for key, value in overrides.items()
        )
        printed = python("-m", "spacy", "debug", "model", config, NAME, "-P3", *flags).stdout
        assert "with the training corpus" in printed and "logits=array([[" in printed


def test_overlapping_entities_choose_a_span_group(cli, tmp_path):
    path = tmp_path / "a.spacy"
    cli("convert", ROOT / "tests/cases/brat-crlf-counted-once.ann", "-o", path)
    assert "spans_key" in cli("debug", path)
    cli("init-config", tmp_path / "a.cfg", "--corpus", path, "--entities", "train", *PLAIN)
    overrides = {"paths.train": str(path), "paths.dev": str(path), "training.max_steps": 100}
    train(tmp_path / "a.cfg", tmp_path / "out", overrides=overrides)
    cli("evaluate", tmp_path / "out/model-last", path, "-o", tmp_path / "a.json")
    assert json.loads((tmp_path / "a.json").read_text())["rel_micro_f"] == 1


def test_semeval_answers_follow_the_markers(cli, tmp_path):
    from helpers import as_examples, blank, fit

    path = tmp_path / "a.spacy"
    cli("convert", ROOT / "tests/cases/semeval-repeats-and-joins.txt", "-o", path)
    nlp = blank()
    fit(nlp, as_examples(read_docs(path, nlp.vocab)), 40).to_disk(tmp_path / "model")
    cli("evaluate", tmp_path / "model", path, "--answers", tmp_path / "a.txt")
    assert (tmp_path / "a.txt").read_text().split() == [
        *("1", "Component-Whole(e1,e2)", "2", "Cause-Effect(e1,e2)"),
        *("3", "Content-Container(e1,e2)", "4", "Other"),
    ]


def test_distilling_an_ensemble(workflow, cli, corpus, model_path):
    (corpus / "more.txt").write_text("Tomas Novak works for Orvane. Nothing here.")
    teachers = "--teacher", model_path, "--teacher", model_path
    text = "--text", corpus / "more.txt", "--annotator", model_path
    cli(
        "distill",
        corpus / "train.spacy",
        *teachers,
        *text,
        "--swaps",
        1,
        "-o",
        corpus / "soft.spacy",
    )
    docs = list(read_docs(corpus / "soft.spacy", Vocab()))
    assert len(docs) == 2 * len(list(read_docs(corpus / "train.spacy", Vocab()))) + 1
    (silver,) = (doc for doc in docs if doc.text.endswith("Nothing here."))
    assert facts(silver) == [("Tomas Novak", "works_for", "Orvane")]
    shutil.move(corpus / "soft.spacy", corpus / "train.spacy")
    assert workflow(*PLAIN)[1]["rel_micro_f"] > 0.9


def test_fused_vectors(cli, tiny_transformer, tmp_path):
    from spacy_attncnn.models.vectors import read_vectors

    write_vectors(tmp_path / "v.txt", ["works", "for", "bought", "sued"], width=8)
    sources = (
        "--base",
        tmp_path / "v.txt",
        "--embed",
        tiny_transformer,
        "--encode",
        tiny_transformer,
    )
    cli("vectors", *sources, "--width", 3, "-o", tmp_path / "fused.bin")
    fused = read_vectors(str(tmp_path / "fused.bin"))
    assert fused.words == ["works", "for", "bought", "sued"]
    assert fused.data.shape == (4, 3) and len({tuple(row) for row in fused.data}) == 4


def test_assets_are_checked_and_a_failed_download_says_where_to_put_the_file(tmp_path):
    asset = {"dest": "assets/data/c/a.txt", "url": (tmp_path / "source").as_uri(), "checksum": "0"}
    (tmp_path / "project.yml").write_text(json.dumps({"assets": [asset]}))
    command = ROOT / "scripts/fetch_data.py", "c", tmp_path, "--project", tmp_path / "project.yml"
    assert f"Put that file at {tmp_path / 'c/a.txt'}" in python(*command, status=1).stderr
    (tmp_path / "source").write_text("x")
    assert "wrong checksum" in python(*command, status=1).stderr
