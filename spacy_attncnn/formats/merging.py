"""Decide which pairs are negatives: across the copies of a text, and after damage or a slip."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ..relations import Offsets
from .reader import Report
from .record import NO_RELATION, Entity, Link, Record

MAX_UNKNOWN = 20_000
"""With more unknown pairs than this in a text, all that have no relation count as unknown."""

Pair = frozenset[Offsets]


def mark_untouched(records: Sequence[Record], report: Report) -> None:
    """A tool exports a text that nobody opened just as it does one with no relations."""
    with_links = {record.batch for record in records if record.links}
    for record in records:
        if not record.complete or record.deliberate:
            continue
        if not record.entities:
            report.add("records have no entities, and count as not annotated", record.where)
        elif record.batch not in with_links:
            what = "records are in an export with no relations, and count as not annotated"
            report.add(what, record.where)
        record.complete = bool(record.entities) and record.batch in with_links


def merge_copies(records: Sequence[tuple[str, Record]], report: Report) -> list[Record]:
    """One record for each text that several people annotated. Each record comes with its file.

    Where a format knows no annotators, a copy is a fully annotated text with the same id in another
    file. Other records that share a text stay apart, and do not contradict each other.
    """
    by_text = defaultdict(list)
    for position, (_, record) in enumerate(records):
        by_text[record.text.replace("\xa0", " ")].append(position)
    kept = {position: record for position, (_, record) in enumerate(records)}
    for positions in (positions for positions in by_text.values() if len(positions) > 1):
        groups = defaultdict(list)
        from_a_tool = any(kept[position].annotator is not None for position in positions)
        for position in positions:
            record = kept[position]
            if record.annotator is not None or (from_a_tool and not record.entities):
                record.complete &= bool(record.entities)
                groups["annotators", ""].append(position)
            elif record.complete:
                groups["files", f"{record.id} {sorted(record.labels or ())}"].append(position)
        for (kind, _), group in groups.items():
            if len(group) > 1 and (kind == "annotators" or len({records[p][0] for p in group}) > 1):
                copies = [kept.pop(position) for position in group]
                authors = [
                    copy.annotator or copy.batch or records[position][0]
                    for copy, position in zip(copies, group, strict=True)
                ]
                kept[group[0]] = _merge(copies, authors, report)
        _spare_related_pairs([kept[position] for position in positions if position in kept])
    return [kept[position] for position in sorted(kept)]


def _merge(copies: list[Record], authors: list[str], report: Report) -> Record:
    where = copies[0].where
    report.add("records repeat a text, and were merged with it", where, len(copies) - 1)
    _agree_on_types(copies, report)
    complete = [copy for copy in copies if copy.complete]
    merged = replace(
        copies[0],
        complete=bool(complete),
        entities=list(dict.fromkeys(entity for copy in copies for entity in copy.entities)),
        links=[],
        unknown=[pair for copy in copies for pair in copy.unknown],
        doubtful={entity for copy in copies for entity in copy.doubtful},
        faults=[fault for copy in copies for fault in copy.faults],
    )
    marked = [{entity[:2] for entity in copy.entities} for copy in copies]
    # Where one annotator lacks an entity, they may have given its relations to a longer span.
    disputed = {
        entity
        for copy, extents in zip(copies, marked, strict=True)
        for entity in merged.entities
        if copy.complete and entity[:2] not in extents
    }
    merged.doubtful |= disputed
    report.add("entities were not marked by every annotator, and were kept", where, len(disputed))

    answers: dict[Pair, dict[int, list[Link]]] = defaultdict(lambda: defaultdict(list))
    for number, copy in enumerate(copies):
        for link in copy.links:
            answers[_pair(link.head, link.tail)][number].append(link)
    for pair, given in answers.items():
        silent = [
            number
            for number, copy in enumerate(copies)
            if copy.complete and number not in given and pair <= marked[number]
        ]
        votes: dict[str, set[Link]] = {authors[number]: set() for number in silent}
        for number, links in given.items():
            votes.setdefault(authors[number], set()).update(map(_one_way_if_negative, links))
        chosen = _vote(list(votes.values()))
        meanings = {
            frozenset(x for x in links if x.label != NO_RELATION) for links in given.values()
        }
        if len(meanings | ({frozenset()} if silent else set())) > 1:
            chosen = [link for link in chosen if link.label != NO_RELATION]
            outcome = "the likelier label was kept" if chosen else "they count as unknown"
            report.add(f"pairs have annotators who disagree; {outcome}", where)
            head, _, tail = next(iter(given.values()))[0]
            merged.unknown.append((head, tail))
        merged.links += chosen
    return merged


def _vote(votes: list[set[Link]]) -> list[Link]:
    """The links that most of those who labelled a pair gave, if at least half labelled it."""
    labelled = [links for links in votes if links]
    if 2 * len(labelled) < len(votes):
        return []
    counts = Counter(link for links in labelled for link in links)
    return sorted(link for link, count in counts.items() if 2 * count > len(labelled))


def _one_way_if_negative(link: Link) -> Link:
    if link.label == NO_RELATION and link.head > link.tail:
        return Link(link.tail, link.label, link.head)
    return link


def _agree_on_types(copies: list[Record], report: Report) -> None:
    """Where copies give one span different types, all take the commonest."""
    votes: dict[Offsets, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for copy in copies:
        types = defaultdict(list)
        for entity in sorted(set(copy.entities)):
            types[entity[:2]].append(entity.type)
        for extent, names in types.items():
            votes[extent][tuple(names)] += 1
    disputed = sum(len(counts) > 1 for counts in votes.values())
    what = "entities have annotators who disagree on their type, and took the commonest"
    report.add(what, copies[0].where, disputed)

    def typed(entity: Entity) -> Entity:
        names = votes[entity[:2]].most_common(1)[0][0]
        return entity if entity.type in names else entity._replace(type=names[0])

    for copy in copies if disputed else ():
        copy.retype({entity: typed(entity) for entity in copy.entities})


def _spare_related_pairs(records: list[Record]) -> None:
    """A pair that one record of a text relates is no negative by default in another."""
    related = {
        (head[:2], tail[:2])
        for record in records
        for head, label, tail in record.links
        if label != NO_RELATION
    }
    for record in (record for record in records if record.complete):
        entities = {entity[:2]: entity for entity in record.entities}
        linked = {_pair(head, tail) for head, _, tail in record.links}
        record.unknown += [
            (entities[head], entities[tail])
            for head, tail in sorted(related)
            if head in entities and tail in entities and frozenset((head, tail)) not in linked
        ]


def withhold_negatives(record: Record, report: Report) -> None:
    """A damaged text has no negatives. The other pairs of a doubtful entity are unknown."""
    if record.faults:
        record.complete = False
        record.links = [link for link in record.links if link.label != NO_RELATION]
    elif record.complete and len(record.doubtful) * len(record.entities) > MAX_UNKNOWN:
        report.add("texts have too many doubtful pairs to give negatives", record.where)
        record.complete = False
    elif record.complete and record.doubtful:
        linked = {_pair(head, tail) for head, _, tail in record.links}
        record.unknown += [
            (entity, other)
            for entity in sorted(record.doubtful)
            for other in record.entities
            if _pair(entity, other) not in linked
        ]


def _pair(one: Entity, other: Entity) -> Pair:
    return frozenset((one[:2], other[:2]))
