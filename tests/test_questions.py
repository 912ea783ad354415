import json
import pickle

import pytest
import spacy
from helpers import ROOT, python, write_vectors
from spacy.cli.train import train
from spacy.vocab import Vocab
from test_training import needs_gpu

from spacy_attncnn.questions.answer import answer
from spacy_attncnn.questions.data import Question, read_labelled
from spacy_attncnn.training.corpus import read_docs

PATTERNS = {"where was {} born": "P19", "who was born in {}": "R19", "who did {} marry": "P26"}
NAMES = ["ada", "bruno", "carla", "dmitri", "elif", "farid", "greta", "hiro", "ines", "jonas"]
FACTS = [
    {"doc_id": "d", "head": h, "label": label, "tail": t, "score": 0.9, "sentence": f"{h} and {t}."}
    for h, label, t in [
        ("Marie Curie", "place_of_birth", "Warsaw"),
        ("Marie", "place_of_birth", "Lyon"),
        ("Marie Curie", "spouse", "Pierre Curie"),
    ]
]


@pytest.fixture(
    params=[
        "question_parallel",
        "question_deep",
        pytest.param("question_deep gpu", marks=needs_gpu),
    ]
)
def model(request, cli, tmp_path):
    rows = [
        f"{pattern.format(name)},{label}" for pattern, label in PATTERNS.items() for name in NAMES
    ]
    (tmp_path / "q.csv").write_text("\n".join(["Question,Labels", *rows, "rare one,P1"]))
    data = tmp_path / "q.spacy"
    cli("convert-questions", tmp_path / "q.csv", "-o", data, "--min-questions", 2)
    write_vectors(
        tmp_path / "v.txt",
        [*NAMES, *["where", "was", "born", "who", "in", "did", "marry"]],
        width=16,
    )
    overrides = {
        "paths.train": str(data),
        "paths.dev": str(data),
        "paths.vectors": str(tmp_path / "v.txt"),
    }
    overrides |= {"training.max_steps": 60, "training.optimizer.learn_rate.warmup_steps": 5}
    preset, *gpu = request.param.split()
    config = ROOT / "configs" / f"{preset}.cfg"
    if gpu:
        flags = (f"--{key}={value}" for key, value in overrides.items())
        python("-m", "spacy", "train", config, "-o", tmp_path, "--gpu-id", 0, *flags)
    else:
        train(config, tmp_path, overrides=overrides)
    (tmp_path / "v.txt").unlink()
    return tmp_path / "model-last"


def test_life_cycle(model, cli, tmp_path):
    nlp = spacy.load(model)
    texts = ["where was zed born", "", "born", "who did ada marry"]
    cats = [nlp(text).cats for text in texts]
    assert cats[0]["P19"] > 0.9 and cats[3]["P26"] > 0.9 and set(cats[1]) == set(PATTERNS.values())
    rebuilt = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    for other in nlp, rebuilt, pickle.loads(pickle.dumps(nlp)):
        for doc, alone in zip(other.pipe(texts), cats, strict=True):
            assert not len(doc) or doc.cats == pytest.approx(alone, abs=1e-5)

    def prepared(setting):
        config = {"components": {"textcat_multilabel": {"model": {setting: True}}}}
        return spacy.load(model, config=config)

    assert (
        prepared("correct_spelling")("where was ada bornn").cats == nlp("where was ada born").cats
    )
    masking = prepared("mask_entities")
    masking.add_pipe("entity_ruler", first=True).add_patterns(
        [{"label": "P", "pattern": "ada bruno"}]
    )
    assert masking("who did ada bruno marry").cats == nlp("who did entity marry").cats

    data, files = tmp_path / "q.spacy", ("-o", tmp_path / "m.json", "--report", tmp_path / "r.html")
    cli("evaluate-questions", data, "--model", model, "--train", data, *files)
    scores = json.loads((tmp_path / "m.json").read_text())
    assert len(scores) == 3 and scores[str(model)]["micro_f"] == 1
    assert "born" in (tmp_path / "r.html").read_text()

    (tmp_path / "facts.jsonl").write_text("\n".join(map(json.dumps, FACTS)))
    ask = "ask", tmp_path / "facts.jsonl", "--model", model
    assert cli(*ask, "Where was Marie Curie born?").startswith("Warsaw\n  Marie Curie and Warsaw.")
    assert "No answer" in cli(*ask, "Where was Pierre Curie born?")


def test_exclusive_classes_in_textcat():
    nlp = spacy.blank("en")
    nlp.add_pipe(
        "textcat",
        config={"model": {"@architectures": "attncnn.DeepCNN.v1", "exclusive_classes": True}},
    )
    examples = [
        spacy.training.Example.from_dict(
            nlp.make_doc(text), {"cats": {k: float(k == text) for k in "ab"}}
        )
        for text in "ab"
    ]
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(30):
        nlp.update(examples, sgd=optimizer)
    assert nlp("a").cats["a"] > 0.9 and sum(nlp("b").cats.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("question", "label", "expected"),
    [
        ("What is marie curie's birthplace?", "P19", ["Warsaw"]),
        ("Who was born in Warsaw?", "R19", ["Marie Curie"]),
        ("Who did Pierre Curie marry?", "P26", ["Marie Curie"]),
        ("Where did Marie Curie die?", "P20", []),
        ("Where was Mariette born?", "P19", []),
    ],
)
def test_look_up(question, label, expected):
    assert [found.text for found in answer(question, {label: 1.0}, FACTS)] == expected


def test_readers(cli, tmp_path):
    for folder, content in (
        ("main", [{"qId": "1", "qText": "why?"}]),
        ("d-freebase-rp", [{"qId": "1", "relPaths": [[["/a", "/b"], 2], [["/c"], 1]]}]),
    ):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "q.json").write_text(json.dumps(content))
    (tmp_path / "q.txt").write_text("\ufeffQ1\tR19\tQ2\twho?\r\n\r\n")
    (tmp_path / "q.jsonl").write_text('{"text": "how?", "labels": ["a", "b"]}')
    assert list(read_labelled(tmp_path / "main/q.json")) == [Question("why?", {"/a+/b", "/c"})]
    assert list(read_labelled(tmp_path / "q.txt")) == [Question("who?", {"R19"})]
    cli("convert-questions", tmp_path / "q.jsonl", tmp_path / "q.txt", "-o", tmp_path / "q.spacy")
    assert next(read_docs(tmp_path / "q.spacy", Vocab())).cats == {"R19": 0, "a": 1, "b": 1}


def test_a_bad_question_costs_only_itself(cli, tmp_path):
    (tmp_path / "q.tsv").write_bytes(b'text\tlabel\n"Who" is it?\ta\no\xf9?\tb\nwhy?\tc\n')
    (tmp_path / "q.txt").write_text("broken\nQ1\tP19\tQ2\twhere?\n")
    (tmp_path / "q.jsonl").write_text('{"text": \n{"text": "how?", "label": "a"}\n')
    inputs, out = sorted(tmp_path.iterdir()), tmp_path / "q.spacy"
    printed = cli("convert-questions", *inputs, "-o", out, status=1)
    assert "q.tsv, line 3" in printed and printed.endswith("Skipped 3 records.\n")
    texts = [doc.text for doc in read_docs(out, Vocab())]
    assert texts == ["how?", '"Who" is it?', "why?", "where?"]
    cli("convert-questions", tmp_path / "q.tsv", "-o", out, "--encoding", "cp1252")
    assert list(read_docs(out, Vocab()))[1].text == "où?"


def test_a_bad_fact_costs_only_itself(model, cli, tmp_path):
    wrapped = [fact | {"head": fact["head"].replace(" Cu", "\nCu\xad")} for fact in FACTS]
    (tmp_path / "facts.jsonl").write_text("\n".join(["{broken", *map(json.dumps, wrapped)]))
    ask = "ask", tmp_path / "facts.jsonl", "Where was Marie\xa0Curie born?", "--model", model
    printed = cli(*ask, status=1)
    assert printed.startswith("Warsaw\n") and "line 1" in printed
