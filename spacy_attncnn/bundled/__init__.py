"""The English model that comes with the package, and the rule for who gets it."""

from pathlib import Path
from typing import Any

import srsly
from thinc.api import Model

from ..models import saving

FOLDER = Path(__file__).parent


def files_for(model: Model, lang: str | None) -> saving.Files | None:
    """A new component starts with the bundled weights if it is English, with the default model."""
    return saving.read(FOLDER) if lang == "en" and model.attrs.get("is_default") else None


def word_table() -> dict[str, Any]:
    """The arrays of the bundled model's `WordEmbedding`, by name."""
    _, model = saving.unpack(saving.read(FOLDER), FOLDER)
    weights = srsly.msgpack_loads(srsly.msgpack_loads(model)["shims"][0][0])["weights"]
    return {name.rpartition(".")[2]: array for name, array in weights.items() if "words." in name}
