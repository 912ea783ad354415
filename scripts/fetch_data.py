"""Download corpora's missing files and check them all, which `project assets` does not.

Beside spaCy's keys, an asset in project.yml may have these:

    git_blob  Git's id of the file, in place of its `checksum`
    gzip      Whether its reader also takes a .gz copy, whose content is then checked
    excerpt   A part of the file that will do in its place
    derived   The file that derived_data.py makes of it and of the others that name the same one

The last two have a `name` in the asset's folder, a `checksum`, and perhaps `gzip`. With
`sort_keys`, the checksum is that of JSON lines with sorted keys.
"""

import gzip
import hashlib
import json
import sys
import zlib
from collections import defaultdict
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import srsly
import typer
from derived_data import derive

from spacy_attncnn.files import atomic

PROJECT = Path(__file__).parent.parent / "project.yml"

Entry = dict[str, Any]


def matches(path: Path, entry: Entry) -> bool:
    content = path.read_bytes()
    try:
        if entry.get("gzip") and path.suffix == ".gz":
            content = gzip.decompress(content)
        if entry.get("sort_keys"):
            records = map(json.loads, content.splitlines())
            content = "".join(json.dumps(r, sort_keys=True) + "\n" for r in records).encode()
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError):
        return False
    if "git_blob" in entry:
        return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest() == entry["git_blob"]
    return hashlib.md5(content).hexdigest() == entry["checksum"]


def checked(path: Path, entry: Entry) -> bool:
    """Whether the file is there. Exits if it is there and wrong."""
    if entry.get("gzip") and not path.exists():
        path = Path(f"{path}.gz")
    if path.exists() and not matches(path, entry):
        advice = (
            f", or replace it with {entry['url']}" if "url" in entry else " and run this again."
        )
        sys.exit(f"{path} has the wrong checksum. Delete it{advice}")
    return path.exists()


def place(asset: Entry, data: Path) -> Path:
    return data / Path(asset["dest"]).relative_to("assets/data")


def fetch(asset: Entry, data: Path) -> Path:
    path, excerpt = place(asset, data), asset.get("excerpt")
    has_excerpt = excerpt and checked(path.with_name(excerpt["name"]), excerpt)
    if not checked(path, asset) and not has_excerpt:
        try:
            with urlopen(asset["url"], timeout=60) as response, atomic(path) as scratch:
                scratch.write_bytes(response.read())
        except OSError as error:
            sys.exit(f"Could not download {asset['url']} ({error}).\nPut that file at {path}.")
        checked(path, asset)
    return path


def fetch_derived(path: Path, assets: list[Entry], data: Path) -> None:
    entry = assets[0]["derived"]
    if not checked(path, entry):
        content = derive(path.name, [fetch(asset, data) for asset in assets])
        with atomic(path) as scratch:
            scratch.write_bytes(content)
            if not matches(scratch, entry):
                sys.exit(f"The sources of {path} are right, but do not give its checksum.")


def main(corpora: list[str], data: Path, project: Path = PROJECT) -> None:
    assets = srsly.read_yaml(project)["assets"]
    prefixes = tuple(f"assets/data/{corpus}" for corpus in corpora)
    for corpus, prefix in zip(corpora, prefixes, strict=True):
        if not any(asset["dest"].startswith(prefix) for asset in assets):
            sys.exit(f"project.yml has no corpus named {corpus!r}.")
    sources = defaultdict(list)
    for asset in (asset for asset in assets if asset["dest"].startswith(prefixes)):
        if "derived" in asset:
            sources[place(asset, data).with_name(asset["derived"]["name"])].append(asset)
        else:
            fetch(asset, data)
    for path, group in sources.items():
        fetch_derived(path, group, data)


if __name__ == "__main__":
    typer.run(main)
