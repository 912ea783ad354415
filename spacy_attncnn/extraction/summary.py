"""Count what a run read, found and skipped, for its closing line."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass

from spacy.language import Language
from spacy.tokens import Doc

from ..errors import InputError, UnreadError
from ..pipeline.loading import extractors_of
from ..relations import get_relations, offsets


@dataclass
class Summary:
    documents: int = 0
    entities: int = 0
    pairs: int = 0
    relations: int = 0
    skipped: int = 0
    """Records or documents that gave an error."""
    unread: int = 0
    """Files that gave an error before their end."""
    left_out: int = 0
    """Files of an unknown kind in a folder."""

    @property
    def is_complete(self) -> bool:
        return not (self.skipped or self.unread)

    def count_docs(self, nlp: Language, docs: list[Doc]) -> None:
        """The Docs may be pieces of a document, so documents are counted apart."""
        keys = spans_keys(nlp)
        for doc in docs:
            groups = (doc.spans.get(key, ()) if key else doc.ents for key in keys)
            self.entities += len({offsets(span) for group in groups for span in group})
            self.relations += len(get_relations(doc))
        self.pairs += sum(len(e.make_batch(docs).candidates.pairs) for e in extractors_of(nlp))

    def count_error(self, error: InputError) -> None:
        if isinstance(error, UnreadError):
            self.unread += 1
        else:
            self.skipped += 1

    def add(self, counts: Iterable[int]) -> None:
        """Add the `astuple` of another summary."""
        sums = (mine + other for mine, other in zip(astuple(self), counts, strict=True))
        vars(self).update(zip(list(vars(self)), sums, strict=True))

    def __str__(self) -> str:
        found = [
            _some(self.documents, "document"),
            _some(self.entities, "entity", "entities"),
            _some(self.pairs, "pair"),
            _some(self.relations, "relation"),
        ]
        return f"{', '.join(found)}. {self._reason()} {self.losses()}".replace("  ", " ").strip()

    def losses(self) -> str:
        losses = (
            (self.skipped, f"Skipped {_some(self.skipped, 'record')}."),
            (self.unread, f"Could not read {_some(self.unread, 'file')} to the end."),
            (self.left_out, f"Left out {_some(self.left_out, 'file')} of an unknown kind."),
        )
        return " ".join(sentence for count, sentence in losses if count)

    def _reason(self) -> str:
        if self.relations:
            return ""
        if not self.documents:
            cause = "there was no text" if self.is_complete else "no document could be read"
        elif not self.entities:
            cause = "they link entities, and the pipeline found none or the input lists none"
        elif not self.pairs:
            cause = "no two entities are near each other and of types that the model relates"
        else:
            cause = "no pair scored enough. A lower --threshold finds more"
        return f"No relations found: {cause}."


def spans_keys(nlp: Language) -> set[str | None]:
    """Where the relation components look for entities. None stands for `doc.ents`."""
    return {getattr(extractor.candidates, "spans_key", None) for extractor in extractors_of(nlp)}


def _some(count: int, one: str, several: str = "") -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"
