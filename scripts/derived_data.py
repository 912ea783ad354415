"""The files that the readers take in another form than their sources have."""

import json
import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path


def wiki80(sources: list[Path]) -> Iterator[str]:
    """Each distinct example once, as an OpenNRE line. The sources' ends are inclusive."""
    records = (
        {
            "token": item["token"],
            "h": {"pos": [item["subj_start"], item["subj_end"] + 1]},
            "t": {"pos": [item["obj_start"], item["obj_end"] + 1]},
            "relation": item["relation"],
        }
        for source in sources
        for item in json.loads(source.read_bytes())
    )
    yield from dict.fromkeys(json.dumps(record, ensure_ascii=False) for record in records)


def webred(sources: list[Path]) -> Iterator[str]:
    if not find_spec("tfrecord"):
        installer = Path(__file__).with_name("install_extras.py")
        subprocess.run([sys.executable, installer, "rebuild"], check=True)
    from tfrecord.reader import example_loader

    for source in sources:
        for features in example_loader(str(source), index_path=None):
            record = {
                name: value.decode() if isinstance(value, bytes) else value.item()
                for name, value in features.items()
            }
            yield json.dumps(record, ensure_ascii=False, sort_keys=True)


def wikisplit(sources: list[Path]) -> Iterator[str]:
    """The sentences as they were before they were split."""
    for source in sources:
        with source.open(encoding="utf-8") as file:
            yield from (line.partition("\t")[0] for line in file)


RECIPES = {"wiki80.txt": wiki80, "webred_5.jsonl": webred, "wikisplit.txt": wikisplit}


def derive(name: str, sources: list[Path]) -> bytes:
    return "".join(f"{line}\n" for line in RECIPES[name](sources)).encode()
