"""Keep the result of each slow step in the build's folder, so that a stopped build goes on."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from spacy_attncnn.files import atomic

Result = TypeVar("Result")


def stored(path: Path, make: Callable[[], Result]) -> Result:
    if path.exists():
        return pickle.loads(path.read_bytes())
    result = make()
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic(path) as scratch:
        scratch.write_bytes(pickle.dumps(result))
    return result
