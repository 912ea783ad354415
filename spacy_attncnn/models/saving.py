"""How a trained component is saved: JSON settings, and weights as plain arrays. No pickle."""

import json
import zlib
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from spacy.util import load_config

from ..errors import InputError
from ..files import atomic

FORMAT_VERSION = 2
Files = dict[str, bytes]


def pack(settings: dict[str, Any], model: bytes) -> Files:
    cfg = {"format": FORMAT_VERSION, "checksum": _checksum(settings, model), **settings}
    return {"cfg": json.dumps(cfg, indent=1).encode(), "model": model}


def unpack(files: Files, origin: object) -> tuple[dict[str, Any], bytes]:
    try:
        settings = json.loads(files["cfg"])
        version, checksum = settings.pop("format"), settings.pop("checksum", None)
    except (ValueError, KeyError, AttributeError, TypeError) as error:
        raise _damaged(origin, "its cfg file cannot be read") from error
    check_version(version)
    if checksum != _checksum(settings, files["model"]):
        raise _damaged(origin, "its cfg or model file was cut short or edited")
    return settings, files["model"]


def check_version(version: Any) -> None:
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"This model has format version {version}, and this release reads up to version "
            f"{FORMAT_VERSION}. Upgrade spacy-attncnn."
        )


def read(folder: Path) -> Files:
    try:
        return {name: (folder / name).read_bytes() for name in ("cfg", "model")}
    except FileNotFoundError as error:
        raise _damaged(folder, f"{error.filename} is missing") from error


def write(files: Files, folder: Path) -> None:
    """Write every file before replacing any, so that a full disk leaves the old model whole."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        for name, content in files.items():
            stack.enter_context(atomic(folder / name)).write_bytes(content)


def write_threshold(folder: Path, threshold: float | None) -> None:
    """Put a threshold in the config.cfg of the pipeline that has this component's folder, if any.

    Loading takes the threshold from that file, and spaCy writes there only what it was given.
    """
    path = folder.parent / "config.cfg"
    config = load_config(path) if path.is_file() else None
    if config and folder.name in config.get("components", {}):
        config["components"][folder.name]["threshold"] = threshold
        with atomic(path) as scratch:
            config.to_disk(scratch, interpolate=False)


def _checksum(settings: dict[str, Any], model: bytes) -> int:
    return zlib.crc32(model, zlib.crc32(json.dumps(settings, sort_keys=True).encode()))


def _damaged(origin: object, cause: str) -> InputError:
    return InputError(
        f"The relation model in {origin} is damaged: {cause}. Copy or install it again. To change "
        "a setting such as the threshold, edit the pipeline's config.cfg."
    )
