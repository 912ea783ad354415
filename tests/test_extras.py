"""The base install works without the extras' libraries, and each feature names its extra."""

import configparser
import sys

import pytest
import srsly
from helpers import EXAMPLE, ROOT, initialized, needs_sm, python

from spacy_attncnn.models import preparation

OPTIONAL = [
    *("pyarrow", "networkx", "gensim", "nltk", "sklearn", "scipy", "symspellpy", "pandas"),
    *("dask", "distributed", "bioc", "cassis", "lxml"),
]


@pytest.fixture
def base_install(monkeypatch):
    """An entry of None in `sys.modules` makes that import fail."""
    ours = "extraction.cluster", "training.fuse", "questions.comparison"
    for name in ours:
        package, _, module = f"spacy_attncnn.{name}".rpartition(".")
        monkeypatch.delitem(sys.modules, f"{package}.{module}", raising=False)
        monkeypatch.delattr(sys.modules[package], module, raising=False)
    for name in {*OPTIONAL, *(name for name in sys.modules if name.split(".")[0] in OPTIONAL)}:
        monkeypatch.setitem(sys.modules, name, None)


@needs_sm
def test_training_and_extraction_need_no_extra(tmp_path):
    (tmp_path / "in.txt").write_text("Marie Curie was born in Warsaw.")
    script = f"""
import sys
sys.modules.update(dict.fromkeys({OPTIONAL}))
from spacy.cli.train import train
from spacy_attncnn.cli import app
for command in [
    ["convert", {str(EXAMPLE)!r}, "-o", "a.spacy"],
    ["init-config", "a.cfg", "--corpus", "a.spacy", "--vectors", "bundled"],
    *(["extract", "in.txt", "-o", f"out.{{suffix}}"] for suffix in ("jsonl", "csv", "html")),
]:
    app(command, standalone_mode=False)
paths = {{"paths.train": "a.spacy", "paths.dev": "a.spacy"}}
train("a.cfg", "model", overrides={{**paths, "training.max_steps": 2}})
"""
    python("-c", script, cwd=tmp_path)
    assert (tmp_path / "model/model-last/relation_attncnn/model").exists()
    assert all("place_of_birth" in path.read_text() for path in tmp_path.glob("out.*"))


@pytest.mark.parametrize(
    ("extra", "command"),
    [
        ("parquet", "extract in.txt --model MODEL -o out.parquet"),
        ("parquet", "extract in.parquet --model MODEL"),
        ("graph", "extract in.txt --model MODEL -o out.graphml"),
        ("dask", "extract in.txt --model MODEL -o out --workers 1"),
        ("transformers,vectors", "vectors -o out.bin"),
        ("questions", "evaluate-questions in.txt --model MODEL"),
    ],
)
def test_a_command_names_its_extra(cli, model_path, tmp_path, monkeypatch, request, extra, command):
    monkeypatch.chdir(tmp_path)
    for name in "in.txt", "in.parquet":
        (tmp_path / name).write_text("Ada")
    request.getfixturevalue("base_install")
    words = (model_path if word == "MODEL" else word for word in command.split())
    assert f"[{extra}] extra" in cli(*words, status=1)


def test_training_and_spelling_name_their_extras(base_install, tmp_path):
    (tmp_path / "v.txt").write_text("a 1\n")
    lexical = {"@architectures": "attncnn.AttentionCNN.v1", "lexical_features": True}
    for options in {"vectors": str(tmp_path / "v.txt")}, {"cbow": True}, {"model": lexical}:
        with pytest.raises(ValueError, match=r"\[vectors\] extra"):
            initialized(**options)
    with pytest.raises(ValueError, match=r"\[questions\] extra"):
        preparation._speller.__wrapped__()


def test_the_projects_commands_install_real_extras():
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    commands = srsly.read_yaml(ROOT / "project.yml")["commands"]
    lines = (line.split() for command in commands for line in command["script"])
    names = {name for line in lines if "install_extras" in line[1] for name in line[2:]}
    assert "vectors" in names and names - {"${vars.config}"} <= set(setup["options.extras_require"])
