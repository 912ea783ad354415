"""Download a corpus's missing files and check them all, which `project assets` does not."""

import hashlib
import sys
from pathlib import Path
from urllib.request import urlopen

import srsly
import typer

from spacy_attncnn.files import atomic

PROJECT = Path(__file__).parent.parent / "project.yml"


def fetch(asset, data):
    path = data / Path(asset["dest"]).relative_to("assets/data")
    expected = asset["checksum"]
    if (excerpt := asset.get("excerpt")) and path.with_name(excerpt["name"]).exists():
        path, expected = path.with_name(excerpt["name"]), excerpt["checksum"]
    if not path.exists():
        try:
            with urlopen(asset["url"], timeout=60) as response, atomic(path) as scratch:
                scratch.write_bytes(response.read())
        except OSError as error:
            sys.exit(f"Could not download {asset['url']} ({error}).\nPut that file at {path}.")
    if hashlib.md5(path.read_bytes()).hexdigest() != expected:
        sys.exit(f"{path} has the wrong checksum. Delete it, or replace it with {asset['url']}")


def main(corpus: str, data: Path, project: Path = PROJECT):
    assets = srsly.read_yaml(project)["assets"]
    chosen = [asset for asset in assets if asset["dest"].startswith(f"assets/data/{corpus}")]
    if not chosen:
        sys.exit(f"project.yml has no corpus named {corpus!r}.")
    for asset in chosen:
        fetch(asset, data)


if __name__ == "__main__":
    typer.run(main)
