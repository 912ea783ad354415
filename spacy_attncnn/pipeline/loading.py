"""Load a pipeline for the commands, and find its parts."""

from collections.abc import Iterable, Iterator

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from ..errors import InputError, needs_extra
from ..files import pipeline_folder
from .component import RelationExtractor
from .factory import FACTORY

DEFAULT_MODEL = "en_core_web_sm"


def load_any(name: str, gpu_id: int = -1) -> Language:
    pipeline_folder(name)
    if gpu_id >= 0:
        try:
            spacy.require_gpu(gpu_id)
        except ValueError as error:
            raise InputError(
                f"{error}. A GPU needs the [cuda13x] or [cuda12x] extra, to match PyTorch."
            ) from error
    try:
        return spacy.load(name)
    except InputError:
        raise
    except Exception as error:  # each of spaCy's files fails in a way of its own
        if "spacy-transformers" in str(error):
            with needs_extra("transformers", f"The pipeline {name}"):
                import spacy_transformers  # noqa: F401
        raise InputError(f"Cannot load the pipeline {name}: {error!r}. Is it damaged?") from error


def load_pipeline(name: str, *, threshold: float | None = None, gpu_id: int = -1) -> Language:
    """A pipeline with no relation component of its own gets the bundled one."""
    nlp = load_any(name, gpu_id)
    if not extractors_of(nlp):
        nlp.add_pipe(FACTORY)
    if threshold is not None:
        for extractor in extractors_of(nlp):
            extractor.threshold = threshold
    return nlp


def extractors_of(nlp: Language) -> list[RelationExtractor]:
    return [component for _, component in nlp.pipeline if isinstance(component, RelationExtractor)]


def extractor_of(nlp: Language) -> RelationExtractor:
    """The last relation component."""
    return extractors_of(nlp)[-1]


def entity_finders(nlp: Language) -> list[str]:
    writes = {"doc.ents", "doc.spans"}
    return [name for name in nlp.pipe_names if writes & set(nlp.get_pipe_meta(name).assigns)]


def pipe_with_entities(nlp: Language, docs: Iterable[Doc]) -> Iterator[Doc]:
    """Run a pipeline on Docs that have their entities, without letting anything add to them."""
    settings = {extractor.name: {"given_entities": True} for extractor in extractors_of(nlp)}
    return nlp.pipe(docs, disable=entity_finders(nlp), component_cfg=settings)
