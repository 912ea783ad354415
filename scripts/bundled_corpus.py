"""Make the bundled model's corpus: Re-DocRED's sentences with gold and with spaCy's entities."""

import random
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import spacy
import typer
from redocred import LABELS, ONTONOTES, load_splits, overlap, read
from spacy.tokens import Doc, Span

from spacy_attncnn import Relation, get_relations, set_relations
from spacy_attncnn.training.corpus import write_docs

LEAST_SIGNATURE = 4
"""A label seen fewer times between two types is taken for an NER error."""
COUNTEREXAMPLE_SHARE = 0.4
CUE_SHARE = 0.12
"""A word that leads up to a related entity in more of its uses than this may state a relation."""


def views(item, nlp):
    """Gold mentions with Re-DocRED's types and with spaCy's, then the NER's own spans twice."""
    for natural in False, True:
        record, pairs = read(item, natural=natural)
        found = nlp(record.text)
        yield found, record.entities, pairs
        gold = record.to_doc(nlp, Counter())
        if natural:
            gold.ents = [Span(gold, e.start, e.end, _spacy_type(e, found)) for e in gold.ents]
        yield next(nlp.pipe([gold], disable=["parser", "ner"])), record.entities, pairs


def _spacy_type(entity, found):
    span = found.char_span(entity.start_char, entity.end_char, alignment_mode="expand")
    return span[-1].ent_type_ or ONTONOTES.get(entity.label_, entity.label_)


def project(doc, mentions, pairs):
    """Each entity stands for the mention that it overlaps most. Gives (head, label, tail) for what
    a sentence supports, and the related pairs for which it supports nothing.
    """
    spans = defaultdict(list)
    for entity in doc.ents:
        mention = max(mentions, key=lambda m: (overlap(entity, m), m.start - m.end))
        if overlap(entity, mention) > 0:
            spans[mention].append(entity)
    facts, unknown = [], []
    for (head, tail), labels in pairs.items():
        for one in spans[head]:
            for other in spans[tail]:
                known = [LABELS[p] for p, supported in labels.items() if supported and p in LABELS]
                facts += [(one, label, other) for label in known]
                if not known and not LABELS.keys().isdisjoint(labels):
                    unknown.append((one, other))
    return facts, unknown


def sentences(items, nlp):
    projected = [(view[0], *project(*view)) for item in items for view in views(item, nlp)]
    counts = Counter(_signature(fact) for _, facts, _ in projected for fact in facts)
    for doc, facts, unknown in projected:
        unknown += [(f[0], f[2]) for f in facts if counts[_signature(f)] < LEAST_SIGNATURE]
        facts = [fact for fact in facts if counts[_signature(fact)] >= LEAST_SIGNATURE]
        for sentence in doc.sents:
            if len(sentence.ents) > 1:
                yield _cut(sentence, facts, unknown)


def _signature(fact):
    return fact[0].label_, fact[1], fact[2].label_


def _cut(sentence, facts, unknown):
    doc = _doc(
        list(sentence), [(e.start - sentence.start, len(e), e.label_) for e in sentence.ents]
    )
    moved = dict(zip(sentence.ents, doc.ents, strict=True))
    set_relations(
        doc,
        [Relation(moved[h], label, moved[t]) for h, label, t in facts if h in moved and t in moved],
        unknown=[(moved[h], moved[t]) for h, t in unknown if h in moved and t in moved],
    )
    return doc


def _doc(tokens, entities):
    doc = Doc(
        tokens[0].vocab,
        [token.text for token in tokens],
        pos=[token.pos_ for token in tokens],
        sent_starts=[i == 0 for i in range(len(tokens))],
    )
    doc.ents = [Span(doc, start, start + length, type) for start, length, type in entities]
    return doc


def counterexamples(docs, rng):
    """Related entities, joined by a verb phrase that says nothing of any relation.

    In an encyclopedia, a person and a place in one short sentence are nearly always related.
    Without these, the model learns to state a fact from the two types alone.
    """
    relations = [rel for doc in docs for rel in get_relations(doc)]
    cues, uses = Counter(), Counter(token.lower_ for doc in docs for token in doc)
    for doc in docs:
        related = {frozenset((rel.head, rel.tail)) for rel in get_relations(doc)}
        ents = doc.ents
        for number, (one, other) in enumerate(pairwise(ents)):
            if any(frozenset((earlier, other)) in related for earlier in ents[: number + 1]):
                cues.update(token.lower_ for token in doc[one.end : other.start][-4:])
    phrases = defaultdict(list)
    for doc in docs:
        for verb in doc:
            if verb.pos_ == "VERB" and not verb.ent_type and not verb.lower_.endswith("ing"):
                phrase = _phrase(verb)
                content = [t.lower_ for t in phrase if t.pos_ in ("VERB", "NOUN")]
                if phrase and all(cues[word] <= CUE_SHARE * uses[word] for word in content):
                    phrases[verb.lower_].append(phrase)
    verbs = sorted(phrases)
    stop = next(token for doc in docs for token in doc if token.text == ".")
    for rel in rng.sample(relations, int(COUNTEREXAMPLE_SHARE * len(relations))):
        one, other = rng.sample([rel.head, rel.tail], 2)
        phrase = rng.choice(phrases[rng.choice(verbs)])
        entities = [(0, len(one), one.label_), (len(one) + len(phrase), len(other), other.label_)]
        doc = _doc([*one, *phrase, *other, stop], entities)
        set_relations(doc, [])
        yield doc


def _phrase(verb):
    """The verb with its auxiliary, and the words up to where a noun phrase starts."""
    doc = verb.doc
    start = verb.i - (verb.i > 0 and doc[verb.i - 1].pos_ == "AUX")
    for token in doc[verb.i + 1 : verb.i + 6]:
        before = doc[token.i - 1]
        if token.is_punct:
            break
        if (token.ent_type or token.pos_ in ("DET", "PRON")) and before.pos_ in ("VERB", "ADP"):
            return list(doc[start : token.i])
        if token.ent_type:
            break
    return []


def main(data: Path, output: Path, hold_out: bool = False):
    """With --hold-out, train leaves out the dev documents, so that settings can be chosen."""
    nlp = spacy.load("en_core_web_sm", exclude=["lemmatizer"])
    splits = load_splits(data)
    output.mkdir(parents=True, exist_ok=True)
    train = list(sentences(splits["train"] + ([] if hold_out else splits["dev"]), nlp))
    write_docs([*train, *counterexamples(train, random.Random(0))], output / "train.spacy")
    write_docs(list(sentences(splits["dev"], nlp))[::6], output / "dev.spacy")


if __name__ == "__main__":
    typer.run(main)
