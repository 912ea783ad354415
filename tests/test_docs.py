"""The manual's examples, run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import EXAMPLE, ROOT, SHARED, needs_sm
from test_formats import all_facts, read

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def shell(script, folder, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path} | variables
    result = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@needs_sm
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(blocks(page, "python")), names)
    assert len(
        names["facts"]
        if "facts" in names
        else names["nlp"]("Ada Lee was born in Oslo.")._.relations
    )


@needs_sm
def test_the_readme_shows_what_its_example_prints(capsys):
    readme = ROOT / "README.md"
    exec(blocks(readme, "python")[0], {})
    assert capsys.readouterr().out == blocks(readme, "text")[0]


@pytest.mark.parametrize(("language", "name"), [("json", "a.jsonl"), ("csv", "a.csv")])
def test_format_examples(tmp_path, language, name):
    examples = blocks(ROOT / "docs/formats.md", language)
    found = [all_facts(read(tmp_path / name, text)) for text in examples]
    assert examples and found == [[("Ada", "works_for", "Orvane")]] * len(examples)


@needs_sm
def test_the_extract_example(tmp_path):
    assert "place_of_birth" in shell(blocks(ROOT / "docs/cli.md", "bash")[0], tmp_path)
    assert "Warsaw" in (tmp_path / "facts.csv").read_text()


@needs_sm
@pytest.mark.parametrize("corpus", ["prodigy" if SHARED.exists() else "example"])
def test_the_walk_through_in_short(tmp_path, corpus):
    """With no word vectors and fewer steps, and installed into a folder of its own."""
    source = SHARED / "samples/prodigy/annotations.jsonl" if corpus == "prodigy" else EXAMPLE
    (tmp_path / "annotations.jsonl").write_bytes(source.read_bytes())
    (script,) = blocks(ROOT / "docs/training.md", "bash")
    script = script.replace("--entities train", "--entities train --vectors none")
    script = script.replace("-o training", "-o training --training.max_steps 400")
    script = script.replace("pip install", "pip install --no-deps --target site")
    if corpus == "example":
        script = re.sub('echo ".*"', 'echo "Tessel AG bought Orvane."', script)
    printed = shell(script, tmp_path, PYTHONPATH=str(tmp_path / "site"))
    assert "End to end" in printed and "Relation" in printed.rpartition("Successfully installed")[2]
    assert "Requires-Dist: spacy-attncnn" in next(
        tmp_path.glob("site/*-info/METADATA")
    ).read_text().replace("_", "-")


@needs_sm
def test_the_wheel_works_without_the_source(tmp_path):
    names = ["setup.cfg", "pyproject.toml", "README.md", "LICENSE", "spacy_attncnn"]
    script = f"""
mkdir source && cp -r {" ".join(f"'{ROOT / name}'" for name in names)} source
python -m pip install --quiet --no-deps --target site ./source && rm -r source
python -c 'import spacy_attncnn; print(spacy_attncnn.__file__)'
python -m spacy_attncnn init-config a.cfg
echo 'Marie Curie was born in Warsaw.' | python -m spacy_attncnn extract -o a.html
"""
    assert str(tmp_path / "site") in shell(script, tmp_path, PYTHONPATH=str(tmp_path / "site"))
    assert "place_of_birth" in (tmp_path / "a.html").read_text()
    assert (tmp_path / "site/spacy_attncnn/py.typed").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
