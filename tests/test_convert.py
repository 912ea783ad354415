"""What `convert` does with slips, broken records, several annotators and odd labels."""

import json
import zipfile
from collections import Counter

import pytest
from exports import FAULTS, negatives
from helpers import facts
from hypothesis import given
from hypothesis import strategies as st
from test_formats import NLP, all_facts

from spacy_attncnn.errors import InputError
from spacy_attncnn.formats import archives
from spacy_attncnn.formats.convert import MAX_LISTED, convert
from spacy_attncnn.formats.labels import read_class_names
from spacy_attncnn.relations import get_coverage
from spacy_attncnn.training.corpus import read_docs

W, A = ("Ines Varga", "works_for", "Orvane"), ("Ada", "works_for", "Orvane")
TEXT = "Ada joined Orvane in Bergen."
ENTITIES = [(0, 3, "PER"), (11, 17, "ORG"), (21, 27, "LOC")]
SPACE = 3, 4, "PER"
WORKS = 0, 1, "works_for"


def run(path, **options):
    """The Docs, and the notes as one text."""
    notes = Counter()
    docs = convert(path, NLP, notes, **options)
    return docs, "\n".join(f"{count} {note}" for note, count in notes.items() if count)


def write(path, *items):
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = (item if isinstance(item, str) else json.dumps(item) for item in items)
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return path


def jsonl(entities, links, text=TEXT):
    return {
        "text": text,
        "entities": [{"start": s, "end": e, "label": t} for s, e, t in entities],
        "relations": [{"head": h, "tail": t, "label": label} for h, t, label in links],
    }


def doccano(entities, links, text=TEXT):
    return {
        "text": text,
        "entities": [
            {"id": i, "start_offset": s, "end_offset": e, "label": t}
            for i, (s, e, t) in enumerate(entities)
        ],
        "relations": [{"from_id": h, "to_id": t, "type": label} for h, t, label in links],
    }


def prodigy(entities, links, text=TEXT):
    return {
        "text": text,
        "answer": "accept",
        "spans": [
            {"start": s, "end": e, "label": t, "token_end": i}
            for i, (s, e, t) in enumerate(entities)
        ],
        "relations": [{"head": h, "child": t, "label": label} for h, t, label in links],
    }


def labelstudio(entities, links, text=TEXT):
    result = [
        {"id": f"e{i}", "type": "labels", "value": {"start": s, "end": e, "labels": [t]}}
        for i, (s, e, t) in enumerate(entities)
    ] + [
        {"type": "relation", "from_id": f"e{h}", "to_id": f"e{t}", "labels": [label]}
        for h, t, label in links
    ]
    return {"data": {"text": text}, "annotations": [{"result": result}]}


def spert(entities, links):
    tokens = {0: (0, 1), 11: (2, 3), 21: (4, 5), 3: (1, 1)}
    return jsonl([(*tokens[start], type) for start, _, type in entities], links, None) | {
        "tokens": TEXT.replace(".", " .").split()
    }


def export(folder, format, entities, links):
    if format != "brat":
        return write(folder / "a.jsonl", globals()[format](entities, links))
    write(folder / "a.txt", TEXT)
    spans = (f"T{i}\t{t} {s} {e}\t{TEXT[s:e]}" for i, (s, e, t) in enumerate(entities))
    return write(folder / "a.ann", *spans, *(f"R1\t{r} Arg1:T{h} Arg2:T{t}" for h, t, r in links))


TOOLS = ["doccano", "prodigy", "labelstudio", "brat"]
every_format = pytest.mark.parametrize("format", [*TOOLS, "jsonl", "spert"])


@pytest.mark.parametrize(
    ("name", "texts", "expected", "note"),
    [
        (
            "doccano-space-entity.jsonl",
            2,
            [W, ("Omar Lind", "works_for", "Tessel AG")],
            "doccano-space-entity.jsonl, line 2",
        ),
        ("prodigy-self-relation.jsonl", 1, [W], "1 relations of an entity to itself"),
        ("brat-type-with-space", 1, [W], ""),
        ("prodigy-stale-argument-types.jsonl", 1, [W], ""),
        ("prodigy-negative-label.jsonl", 1, [W], ""),
        ("opennre-negatives.txt", 5, [], ""),
        ("doccano-members", 1, [A], "merged"),
        ("doccano.zip", 1, [A], ""),
        ("doccano-tokens-key.jsonl", 1, [A], ""),
        ("prodigy-two-annotators.jsonl", 1, [("Ada", "R", "Orvane")], "disagree"),
        ("doccano-no-relations.jsonl", 2, [], "has no relations"),
        ("labelstudio-empty-task.json", 1, [], "not annotated"),
        ("entity-ids.jsonl", 1, [A], ""),
        ("semeval-label-in-third-column.txt", 2, [A, ("Bo", "works_for", "Acme")], ""),
    ],
)
def test_exports_that_convert(cli, tmp_path, name, texts, expected, note):
    assert note in cli("convert", FAULTS / name, "-o", tmp_path / "out.spacy")
    docs = list(read_docs(tmp_path / "out.spacy", NLP.vocab))
    assert (len(docs), all_facts(docs)) == (texts, expected)


@pytest.mark.parametrize(
    ("name", "types"),
    [
        ("brat-type-with-space", ["PER", "ORG", "port city"]),
        ("prodigy-stale-argument-types.jsonl", ["PER", "ORG", "LOC"]),
        ("type-for-label.jsonl", ["PERSON", "ORG"]),
    ],
)
def test_entity_types(name, types):
    (doc,), _ = run(FAULTS / name)
    assert [entity.label_ for entity in doc.ents] == types


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("class-numbers.csv", "class numbers.*--class-names"),
        ("labelstudio-url.json", "an address and not its text"),
        ("labelstudio-text-is-a-path.json", "an address and not its text"),
        ("labelstudio-html.json", "HyperText"),
        ("inclusive-ends.jsonl", "ends look inclusive"),
    ],
)
@pytest.mark.parametrize("skip_broken", [False, True])
def test_exports_that_cannot_convert(name, cause, skip_broken):
    with pytest.raises(InputError, match=cause):
        run(FAULTS / name, skip_broken=skip_broken)


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("prodigy-one-stale-record.jsonl", "line 2"),
        ("brat-dangling", "a.ann, line 5"),
        ("tutorial-stray-key.spacy", "Doc 2"),
    ],
)
def test_skip_broken(cli, tmp_path, name, place):
    command = "convert", FAULTS / name, "-o", tmp_path / "out.spacy"
    message = cli(*command, status=1)
    assert place in message and "1 broken record" in message and "--skip-broken" in message
    assert not list(tmp_path.iterdir())
    assert place in cli(*command, "--skip-broken")
    docs = list(read_docs(tmp_path / "out.spacy", NLP.vocab))
    assert all_facts(docs) == [W] and not negatives(docs[-1])


@every_format
@pytest.mark.parametrize("slip", [(2, 2, "near"), (3, 2, "near")])
def test_a_slip_costs_only_the_negatives_of_its_entity(tmp_path, format, slip):
    (doc,), notes = run(export(tmp_path, format, [*ENTITIES, SPACE], [WORKS, slip, (1, 0, "NA")]))
    assert facts(doc) == [A] and len(doc.ents) == 3 and not negatives(doc)
    assert "1 entities were empty" in notes and "1 relations" in notes and str(tmp_path) in notes
    (doc,), _ = run(export(tmp_path, format, ENTITIES, [WORKS, (0, 0, "near")]))
    assert negatives(doc) == [("Orvane", "Bergen")]


@every_format
def test_a_dangling_relation_leaves_no_negatives(tmp_path, format):
    path = export(tmp_path, format, ENTITIES, [(1, 9, "in"), WORKS, (0, 2, "None"), (8, 1, "in")])
    with pytest.raises(InputError, match=r"(?s)9.*\n.*8.*1 broken record,"):
        run(path)
    (doc,), notes = run(path, skip_broken=True)
    assert facts(doc) == [A] and not negatives(doc) and "1 damaged records" in notes


@pytest.mark.parametrize("format", TOOLS)
def test_an_export_with_no_relations_has_no_negatives(tmp_path, format):
    (doc,), notes = run(export(tmp_path, format, ENTITIES, []))
    assert len(doc.ents) == 3 and not get_coverage(doc) and "no relations" in notes


def test_untouched_texts_are_not_annotated(tmp_path):
    export(tmp_path / "brat", "brat", ENTITIES, [WORKS])
    write(tmp_path / "brat/b.txt", "Bo left Acme.")
    write(tmp_path / "brat/b.ann")
    unanswered = prodigy([(0, 2, "PER"), (8, 12, "ORG")], [], "Bo left Acme.")
    del unanswered["answer"]
    paths = [tmp_path / "brat", write(tmp_path / "a.jsonl", prodigy(ENTITIES, [WORKS]), unanswered)]
    for tool in doccano, labelstudio:
        items = tool(ENTITIES, [WORKS]), tool([], [], "Bo left Acme.")
        paths.append(write(tmp_path / f"{tool.__name__}.jsonl", *items))
    for path in paths:
        (done, untouched), _ = run(path)
        assert len(negatives(done)) == 2 and not get_coverage(untouched)


def test_our_own_empty_list_means_no_relations(tmp_path):
    (doc,), _ = run(write(tmp_path / "a.jsonl", jsonl(ENTITIES, [])))
    assert len(negatives(doc)) == 3


def test_all_broken_records_are_counted_in_one_run(cli, tmp_path):
    good = jsonl(ENTITIES, [WORKS])
    write(tmp_path / "in/a.jsonl", good, '{"text": ', {"entities": []}, good)
    write(tmp_path / "in/b.csv", "text,label", *["<e1>a</e1> b,r"] * 300, "<e1>a</e1> <e2>b</e2>,r")
    write(tmp_path / "in/c.txt", '1\t"<e1>c</e1>"', "r", '2\t"<e1>c</e1> <e2>d</e2>"', "r")
    command = "convert", tmp_path / "in", "-o", tmp_path / "out.spacy"
    lines = cli(*command, status=1).splitlines()
    assert "a.jsonl, line 2" in lines[0] and "a.jsonl, line 3" in lines[1]
    assert len(lines) == MAX_LISTED + 2 and "303 broken records" in lines[-1]
    assert "Wrote 4 texts with 4 relations" in cli(*command, "--skip-broken")


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ([[WORKS], []], [A]),
        ([[WORKS], [], []], []),
        ([[WORKS], [(0, 1, "owns")]], []),
        ([[WORKS], [(1, 0, "No-rel")]], []),
        ([[WORKS], [WORKS], [(0, 1, "owns")]], [A]),
        ([[WORKS], [(0, 1, "Other")], [(1, 0, "Other")]], []),
    ],
)
@pytest.mark.parametrize("format", [*TOOLS, "jsonl"])
def test_annotators_vote(tmp_path, format, answers, expected):
    agreed = "Orvane", "in", "Bergen"
    for number, links in enumerate(answers):
        export(tmp_path / str(number), format, ENTITIES, [*links, (1, 2, "in")])
        if format == "labelstudio":
            task = labelstudio(ENTITIES, [*links, (1, 2, "in")])
            task["annotations"][0]["completed_by"] = number + 1
            write(tmp_path / f"{number}/a.jsonl", task)
    (doc,), notes = run(tmp_path)
    assert facts(doc) == [*expected, agreed]
    assert negatives(doc) == [("Ada", "Bergen")] and "1 pairs have annotators who disagree" in notes


def test_annotators_who_disagree_on_entities(tmp_path):
    write(tmp_path / "a.jsonl", doccano(ENTITIES, [WORKS]))
    write(tmp_path / "b.jsonl", doccano([ENTITIES[0], (11, 17, "LOC")], [WORKS]))
    write(tmp_path / "c.jsonl", doccano(ENTITIES[:2], [WORKS], TEXT.replace(" ", "\xa0")))
    (doc,), notes = run(tmp_path)
    assert [entity.label_ for entity in doc.ents] == ["PER", "ORG", "LOC"]
    assert facts(doc) == [A] and not negatives(doc) and "their type" in notes


def test_members_with_only_imported_entities_have_no_vote(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as file:
        for member, links in ("admin", []), ("bo", []), ("cy", [WORKS]):
            file.writestr(f"{member}.jsonl", json.dumps(doccano(ENTITIES, links)))
        file.writestr("__MACOSX/._cy.jsonl", "\0")
    (doc,), notes = run(tmp_path / "all.zip")
    assert facts(doc) == [A] and len(negatives(doc)) == 2
    assert str(tmp_path / "all.zip" / "admin.jsonl") in notes


def test_label_studio_annotations_of_one_task(tmp_path):
    def annotation(label, **fields):
        return labelstudio(ENTITIES, [(0, 1, label)])["annotations"][0] | fields

    def label(*annotations):
        task = {"data": {"text": TEXT}, "annotations": annotations}
        return [label for _, label, _ in all_facts(run(write(tmp_path / "a.json", task))[0])]

    assert label(annotation("a", ground_truth=True), annotation("b"), annotation("b")) == ["a"]
    assert label(annotation("a", completed_by=1), annotation("b", completed_by=1)) == ["b"]
    assert label(annotation("a", completed_by=1), annotation("b", completed_by=2)) == []


def test_duplicates_keep_their_labels(tmp_path):
    other = "Orvane", "in", "Bergen"
    for format, texts in (doccano, 1), (prodigy, 1), (jsonl, 3):
        items = (format(ENTITIES, links) for links in ([WORKS], [(1, 2, "in")], []))
        docs, _ = run(write(tmp_path / "a.jsonl", *items))
        assert all_facts(docs) == [A, other]
        assert [negatives(doc) for doc in docs] == [[("Ada", "Bergen")]] * texts
    rows = [f"<e1>Ada</e1> joined <e2>Orvane</e2>.,{label}" for label in ("owns", "works_for")]
    docs, _ = run(write(tmp_path / "a.csv", "text,label", *rows))
    assert all_facts(docs) == [("Ada", "owns", "Orvane"), A]


LINKS = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.sampled_from(["a", "b", "NA"])))


@given(answers=st.lists(LINKS, min_size=1, max_size=4))
def test_no_pair_that_someone_related_is_a_negative(tmp_path, answers):
    items = (
        prodigy([*ENTITIES, SPACE], links) | {"_session_id": f"s{number}"}
        for number, links in enumerate(answers)
    )
    (doc,), _ = run(write(tmp_path / "a.jsonl", *items), skip_broken=True)
    names = ["Ada", "Orvane", "Bergen", "", ""]
    given = {(names[h], label, names[t]) for links in answers for h, t, label in links}
    assert set(facts(doc)) <= given
    for one, other in negatives(doc):
        assert {label for h, label, t in given if {h, t} == {one, other}} <= {"NA"}


def test_class_names(cli, tmp_path):
    names = ["causes(e1,e2)", "causes(e2,e1)", *(f"r{n}" for n in range(16)), "Other"]
    ids = {name: number for number, name in enumerate(names)}
    files = [
        names,
        [names],
        [ids],
        [dict(enumerate(names))],
        [f"{name} {number}" for name, number in reversed(ids.items())],
        [f"{number}\t{name}" for name, number in ids.items()],
    ]
    for lines in files:
        assert read_class_names(str(write(tmp_path / "names", *lines))) == dict(enumerate(names))
    command = "convert", FAULTS / "class-numbers.csv", "-o", tmp_path / "out.spacy", "--class-names"
    cli(*command, ",".join(names))
    docs = list(read_docs(tmp_path / "out.spacy", NLP.vocab))
    assert all_facts(docs) == [("Fire", "causes", "smoke"), ("fire", "causes", "Smoke")]
    assert negatives(docs[0]) == [("Ada", "Orvane")]
    assert "line 2: --class-names has no name for class 18" in cli(*command, "a,b", status=1)
    assert "neither a file" in cli(*command, "missing.txt", status=1)


@every_format
def test_class_numbers_in_every_format(tmp_path, format):
    path = export(tmp_path, format, ENTITIES, [(0, 1, 1)])
    with pytest.raises(InputError, match="class numbers"):
        run(path)
    assert all_facts(run(path, class_names={1: "works_for"})[0]) == [A]


def test_another_name_for_no_relation(cli, tmp_path):
    item = jsonl(ENTITIES, [WORKS, (0, 2, "Not related")]) | {"complete": False}
    command = "convert", write(tmp_path / "a.jsonl", item), "-o", tmp_path / "out.spacy"
    cli(*command, "--no-relation", "not_related")
    (doc,) = read_docs(tmp_path / "out.spacy", NLP.vocab)
    assert facts(doc) == [A] and negatives(doc) == [("Ada", "Bergen")]
    assert "Not related, works_for" in cli(*command, "--no-relation", "unrelated", status=1)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_encoding(cli, tmp_path, encoding):
    text = "Zoë joined Orvane."
    files = {
        "a.jsonl": json.dumps(jsonl(ENTITIES[:2], [WORKS], text), ensure_ascii=False),
        "b.csv": "text,label\n<e1>Zoë</e1> <e2>Orvane</e2>,works_for",
        "c.txt": '1\t"<e1>Zoë</e1> <e2>Orvane</e2>"\nworks_for',
        "d.txt": text,
        "d.ann": "T1\tPER 0 3\tZoë\nT2\tORG 11 17\tOrvane\nR1\tworks_for Arg1:T1 Arg2:T2",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content.encode(encoding))
    for name in files.keys() - {"d.txt"}:
        command = "convert", tmp_path / name, "-o", tmp_path / "out.spacy"
        assert "--encoding" in cli(*command, status=1)
        cli(*command, "--encoding", encoding)
        docs = read_docs(tmp_path / "out.spacy", NLP.vocab)
        assert all_facts(docs) == [("Zoë", "works_for", "Orvane")]


@pytest.mark.parametrize(
    "lines",
    [
        ['1\t"{}"\tworks_for(e1,e2)\tComment: none'],
        ['1\t"{}"\t"works_for"'],
        ["1\t{}\tworks_for"],
        ['1 "{}" works_for(e1,e2)'],
        ['1;"{}";works_for'],
        ["1,{},works_for"],
        ["works_for(e1,e2)\t{}"],
        ["{}\tworks_for"],
        ["label\tsentence", "works_for\t{}"],
        ['1\t"{}"', "works_for", 'Comment: "<e1>" is odd'],
    ],
)
def test_layouts_of_marked_lines(tmp_path, lines):
    lines = (line.format("<e1>Ada</e1> joined <e2>Orvane</e2>.") for line in lines)
    (doc,), _ = run(write(tmp_path / "a.txt", *lines))
    assert (doc.text, facts(doc)) == ("Ada joined Orvane.", [A])


def test_slips_in_one_pair_formats(tmp_path):
    rows = (f"<e1>{name}</e1> joined <e2>Orvane</e2>,works_for" for name in ("Ada", " ", ""))
    opennre = [
        {"token": ["Ada", "", "Orvane"], "h": {"pos": h}, "t": {"pos": [2, 3]}, "relation": A[1]}
        for h in ([0, 1], [1, 2], [2, 3])
    ]
    for path in write(tmp_path / "a.csv", "text,label", *rows), write(tmp_path / "a.txt", *opennre):
        docs, notes = run(path)
        assert all_facts(docs) == [A] and "line 3" in notes
        assert [bool(get_coverage(doc)) for doc in docs] == [True, False, False]


def test_readers_keep_only_real_sentence_boundaries(tmp_path):
    for path in FAULTS / "pair-across-sentences.csv", export(tmp_path, "spert", ENTITIES, [WORKS]):
        assert not run(path)[0][0].has_annotation("SENT_START")
    item = {"sents": [["Ada", "left"], ["Bo", "too"]], "vertexSet": [], "labels": []}
    (doc,), _ = run(write(tmp_path / "a.json", item))
    assert [sentence.text for sentence in doc.sents] == ["Ada left", "Bo too"]


@pytest.mark.parametrize("format", [jsonl, doccano, prodigy, labelstudio])
def test_inclusive_ends(tmp_path, format):
    short = [(start, end - 1, type) for start, end, type in ENTITIES]
    singles = [format(short[:1], []), format(short[1:2], [], TEXT + " ")]
    for items in [format(short, [WORKS])], singles:
        with pytest.raises(InputError, match="inclusive"):
            run(write(tmp_path / "a.jsonl", *items), skip_broken=True)
    plurals = format([(0, 4, "A"), (10, 15, "A")], [WORKS], "Danes met Swedes.")
    assert all_facts(run(write(tmp_path / "a.jsonl", plurals))[0]) == [("Dane", A[1], "Swede")]


def test_inclusive_ends_of_tokens(tmp_path):
    item = spert(ENTITIES, [WORKS])
    for entity in item["entities"]:
        entity["end"] -= 1
    with pytest.raises(InputError, match="inclusive"):
        run(write(tmp_path / "a.jsonl", item))


@pytest.mark.parametrize(
    ("ids", "ends"),
    [([2, 1, 0], (2, 1)), (["x", "y", "z"], ("x", "y")), ([7, 8, 9], (0, 1)), ("123", (1, 2))],
)
def test_relations_refer_to_ids_or_positions(tmp_path, ids, ends):
    item = jsonl(ENTITIES, [(*ends, "works_for")])
    for id, entity in zip(ids, item["entities"], strict=True):
        entity["id"] = id
    assert all_facts(run(write(tmp_path / "a.jsonl", item))[0]) == [A]
    item["relations"][0] |= {"head": ids[0], "tail": 5}
    with pytest.raises(InputError, match="no entity has that id"):
        run(write(tmp_path / "a.jsonl", item))


def test_label_studio_text_fields_and_taxonomies(tmp_path):
    task = labelstudio(ENTITIES, [WORKS])
    for result in task["annotations"][0]["result"][:3]:
        value, result["type"] = result["value"], "taxonomy"
        value["taxonomy"] = [["Thing", *value.pop("labels")]]
        value["text"] = TEXT[value["start"] : value["end"]]
    task["data"] = {"title": "Orvane, Bergen and Ada", "body": TEXT}
    empty = {"data": {"title": "A long title", "body": "Hi."}, "annotations": [{"result": []}]}
    docs, _ = run(write(tmp_path / "a.json", [empty, task]))
    assert [doc.text for doc in docs] == ["Hi.", TEXT] and all_facts(docs) == [A]
    assert [entity.label_ for entity in docs[1].ents] == ["PER", "ORG", "LOC"]
    task["annotations"][0]["result"][0]["type"] = "paragraphlabels"
    with pytest.raises(InputError, match="Paragraphs"):
        run(write(tmp_path / "a.json", [task]))


def test_brat_events_and_discontinuous_entities_give_no_negatives(tmp_path):
    write(tmp_path / "a.txt", "Ada joined Orvane in Bergen, in\nOslo and north or south Rome.")
    lines = [f"T{i}\t{t} {s} {e}\t{TEXT[s:e]}" for i, (s, e, t) in enumerate(ENTITIES)]
    lines += ["T3\tLOC 41 46;56 60\tnorth Rome", "T4\tHire 4 10\tjoined", "E1\tHire:T4 Who:T0"]
    lines += ["T5\tLOC 29 36\tin\nOslo", "R1\tbased in Arg1:T1 Arg2:T2"]
    (doc,), _ = run(write(tmp_path / "a.ann", *lines))
    assert facts(doc) == [("Orvane", "based in", "Bergen")]
    assert ("Ada", "in\nOslo") in negatives(doc) and ("Ada", "joined") not in negatives(doc)
    assert not any("north or south Rome" in pair for pair in negatives(doc))


def test_bad_zips(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"a\.zip: cannot unpack"):
        run(write(tmp_path / "a.zip", "not a zip"))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as file:
        file.writestr("../../b.jsonl", json.dumps(jsonl(ENTITIES, [(0, 7, "r")])))
    with pytest.raises(InputError, match=r"a\.zip.b\.jsonl, line 1"):
        run(tmp_path / "a.zip")
    monkeypatch.setattr(archives, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="limit"):
        run(tmp_path / "a.zip")
