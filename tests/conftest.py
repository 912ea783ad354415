import json
import sys

import pytest
import spacy
from helpers import EXAMPLE, blank, example_corpus, fit
from hypothesis import HealthCheck, settings

from spacy_attncnn.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def model_path(tmp_path_factory):
    """A pipeline trained on the example corpus, which finds that corpus's entities by rule."""
    nlp = blank(symmetric=["partner_of"])
    fit(nlp, example_corpus(nlp), steps=150)
    nlp.add_pipe("sentencizer", first=True)
    records = map(json.loads, EXAMPLE.read_text().splitlines())
    names = {r["text"][e["start"] : e["end"]]: e["label"] for r in records for e in r["entities"]}
    ruler = nlp.add_pipe("entity_ruler", first=True)
    ruler.add_patterns([{"label": label, "pattern": name} for name, label in names.items()])
    path = tmp_path_factory.mktemp("model")
    nlp.to_disk(path)
    return path


@pytest.fixture
def nlp(model_path):
    return spacy.load(model_path)


@pytest.fixture(scope="session")
def texts():
    return [json.loads(line)["text"] for line in EXAMPLE.read_text().splitlines()]


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run a command in this process, check its exit status, and give what it printed."""

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["attncnn", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.out + printed.err
        return printed.out + printed.err

    return run
