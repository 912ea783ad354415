"""Read `.spacy` files as training examples, with their relations and gold entities intact."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from weakref import WeakKeyDictionary

import srsly
from spacy import registry
from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.util import minibatch
from spacy.vocab import Vocab

from ..errors import InputError
from ..pipeline.gold import copy_entities
from ..relations import SPANS_KEY, offsets

TAGGERS = "tagger", "morphologizer"
TAGGING = *TAGGERS, "attribute_ruler"

# `spacy train` makes each reader twice: to initialize a pipeline, and to train it.
_examples: "WeakKeyDictionary[Language, dict[tuple, list[Example]]]" = WeakKeyDictionary()


def corpus_files(path: Path) -> list[Path]:
    files = sorted(path.rglob("*.spacy")) if path.is_dir() else [path]
    if not files or not files[0].is_file():
        raise InputError(f"There is no .spacy file at {path}. Make one with `attncnn convert`.")
    return files


def read_docs(path: Path, vocab: Vocab) -> Iterator[Doc]:
    """The Docs of a `.spacy` file, or of all such files in a folder."""
    for file in corpus_files(path):
        try:
            docs = DocBin().from_disk(file)
        except (ValueError, KeyError, TypeError, zlib.error) as error:
            raise InputError(
                f"{file} is not a whole .spacy file. Make one with `attncnn convert`."
            ) from error
        # srsly takes longer to start on each Doc's user data than to read it, so read it in runs.
        packed, docs.user_data = docs.user_data, []
        data = chain.from_iterable(map(_unpack, minibatch(packed, 1000)))
        for doc in docs.get_docs(vocab):
            doc.user_data.update(next(data, None) or {})
            yield doc


def _unpack(items: list[bytes | None]) -> Sequence[dict]:
    """Messages, read as one MessagePack array."""
    header = b"\xdd" + len(items).to_bytes(4, "big")
    return srsly.msgpack_loads(header + b"".join(item or b"\xc0" for item in items), use_list=False)


def write_docs(docs: Iterable[Doc], path: Path) -> None:
    DocBin(docs=docs, store_user_data=True).to_disk(path)


def read_gold(path: Path, vocab: Vocab, *, group: bool = True) -> list[Doc]:
    """The Docs that have any text; with `group`, each with all its entities in `doc.spans` too."""
    docs = [doc for doc in read_docs(path, vocab) if len(doc)]
    for doc in docs:
        if group and SPANS_KEY not in doc.spans:
            doc.spans[SPANS_KEY] = list(doc.ents)
    return docs


def unannotated(gold: Doc, *, entities: bool, vocab: Vocab | None = None) -> Doc:
    """A Doc with the gold's tokens and POS tags, and perhaps its entities."""
    doc = Doc(
        gold.vocab if vocab is None else vocab,
        [t.text for t in gold],
        [bool(t.whitespace_) for t in gold],
    )
    doc.from_array(["POS"], gold.to_array(["POS"]))
    if entities:
        copy_entities(gold, doc, ents=True, spans=list(gold.spans))
    return doc


def as_in_use(nlp: Language, golds: Iterable[Doc], *, entities: bool, tagged: bool) -> list[Doc]:
    """The gold texts as the pipeline would get them in use, perhaps with the gold entities.

    The corpus's sentences are dropped, and so are its tags if the Docs will be `tagged`. Its tokens
    are kept only where its tags, or entities that end inside a token, depend on them.
    """
    docs = []
    for gold in golds:
        text = gold.text
        doc = nlp.make_doc(text)
        given = chain(gold.ents, *gold.spans.values()) if entities else ()
        fits = all(doc.char_span(*offsets(span)) is not None for span in given)
        if not fits or doc.text != text or (not tagged and gold.has_annotation("POS")):
            doc = unannotated(gold, entities=False, vocab=nlp.vocab)
        if entities:
            copy_entities(gold, doc, ents=True, spans=list(gold.spans))
        docs.append(doc)
    return docs


def any_tagger(nlp: Language, components: Iterable[str]) -> bool:
    return any(nlp.get_pipe_meta(name).factory in TAGGERS for name in components)


def uses_span_group(nlp: Language) -> bool:
    """Whether any setting names the entities' span group, which makes Docs slow to copy."""
    return f'"{SPANS_KEY}"' in nlp.config.to_str()


def annotate(nlp: Language, docs: Iterable[Doc], components: Sequence[str]) -> None:
    """Run components in place, disabled or not."""
    docs = list(docs)
    for component in map(nlp.get_pipe, components):
        for _ in component.pipe(docs) if hasattr(component, "pipe") else map(component, docs):
            pass


def keep_entities_whole(doc: Doc, gold: Doc) -> None:
    """Unset the sentence starts inside gold entities, as in "Yahoo! Japan".

    spaCy's `ner` cannot train on such an entity. To score dev, the pipeline sets them again.
    """
    for entity in gold.ents:
        span = doc.char_span(*offsets(entity), alignment_mode="expand")
        for token in span[1:] if span else ():
            if token.is_sent_start:
                token.is_sent_start = None


@registry.readers("attncnn.Corpus.v1")
def make_corpus(
    path: Path | None,
    gold_entities: bool = True,
    components: list[str] = [],  # noqa: B006
) -> Callable[[Language], Iterable[Example]]:
    """`components` name frozen parts of the pipeline to run once here, and not in each epoch."""

    def read(nlp: Language) -> Iterator[Example]:
        if path is None:
            raise InputError("No corpus is set. Pass --paths.train and --paths.dev.")
        files = ((file.resolve(), file.stat().st_mtime_ns) for file in corpus_files(Path(path)))
        key, known = (*files, gold_entities, *components), _examples.setdefault(nlp, {})
        if key not in known:
            golds = read_gold(Path(path), nlp.vocab, group=uses_span_group(nlp))
            docs = as_in_use(nlp, golds, entities=gold_entities, tagged=any_tagger(nlp, components))
            annotate(nlp, docs, components)
            if not gold_entities:
                for doc, gold in zip(docs, golds, strict=True):
                    keep_entities_whole(doc, gold)
            known[key] = list(map(Example, docs, golds))
        return iter(known[key])

    return read
