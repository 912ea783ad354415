"""The `doc._` attributes. A component registers them; importing the package does not."""

from functools import partial

from spacy.tokens import Doc

from ..errors import InputError
from ..relations import get_attention, get_relations

DEFAULT_NAME = "relations"


def register_extensions(name: str) -> None:
    if not name.isidentifier():
        raise InputError(f"The extension must be a name that can follow doc._, got {name!r}.")
    attention = "relation_attention" if name == DEFAULT_NAME else f"{name}_attention"
    getters = {name: get_relations, attention: get_attention}
    for attribute, getter in getters.items():
        existing = Doc.get_extension(attribute)
        if existing and getattr(existing[2], "func", None) is not getter:
            raise InputError(
                f"Another package already uses doc._.{attribute}. Choose another name with the "
                '`extension` setting: nlp.add_pipe("relation_attncnn", config={"extension": '
                '"facts"}), or the same key under "components" in spacy.load(config=...).'
            )
    for attribute, getter in getters.items():
        Doc.set_extension(attribute, getter=partial(getter, extension=name), force=True)
