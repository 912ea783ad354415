"""UBIAI, pair columns, FewRel, DyGIE, INCEpTION, BioC and PubTator, and telling formats apart."""

import gzip
import io
import json
import sys
import zipfile
from collections import Counter
from itertools import combinations

import cassis
import pytest
import spacy
from helpers import ROOT, SHARED, facts, needs_shared
from hypothesis import given
from hypothesis import strategies as st

from spacy_attncnn import get_relations
from spacy_attncnn.errors import InputError
from spacy_attncnn.formats.convert import convert
from spacy_attncnn.formats.detect import annotation_files, detect_format
from spacy_attncnn.relations import get_coverage, offsets
from spacy_attncnn.training.corpus import read_docs

NLP = spacy.blank("en")
FAULTS = ROOT / "tests" / "faults" / "convert"
A = ("Ada", "works_for", "Orvane")


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str | bytes):
        content = json.dumps(content)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(path, content=None, notes=None, **options):
    if content is not None:
        write(path, content)
    return convert(path, NLP, Counter() if notes is None else notes, **options)


def negatives(doc):
    """The pairs that training takes to have no relation."""
    related = {frozenset((offsets(r.head), offsets(r.tail))) for r in get_relations(doc)}
    return [
        (one.text, other.text)
        for one, other in combinations(doc.ents, 2)
        if get_coverage(doc).covers(offsets(one), offsets(other))
        and frozenset((offsets(one), offsets(other))) not in related
    ]


def entities(doc):
    return [(entity.text, entity.label_) for entity in doc.ents]


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def utf16(text):
    return len(text.encode("utf-16-le")) // 2


@pytest.mark.parametrize(
    ("name", "fact"),
    [
        ("ubiai.json", ("Ines Varga", "WORKS_FOR", "Orvane")),
        ("csv-offset-columns.csv", ("Ines Varga", "works_for", "Orvane")),
        ("fewrel.json", ("Ines Varga", "works_for", "Orvane")),
        ("webanno.tsv", ("Ines", "works_for", "Orvane")),
        ("doccano-tokens-key.jsonl", A),
    ],
)
def test_one_relation_plain_or_compressed(cli, tmp_path, name, fact):
    packed = write(tmp_path / f"{name}.gz", gzip.compress((FAULTS / name).read_bytes()))
    for path in FAULTS / name, packed:
        cli("convert", path, "-o", tmp_path / "out.spacy")
        (doc,) = read_docs(tmp_path / "out.spacy", NLP.vocab)
        assert facts(doc) == [fact]
        assert not doc.has_annotation("SENT_START")


# UBIAI


def ubiai(*relations, inclusive=0):
    spans = [("Orvane", 3, 1, "ORG"), ("Ada", 16, 3, "PER"), ("Oslo", 23, 5, "LOC")]
    return {
        "document": "😀 Orvane hired Ada in Oslo",
        "tokens": [
            {"text": text, "start": at, "end": at + len(text) - inclusive}
            | {"token_start": token, "entityLabel": type}
            for text, at, token, type in spans
        ],
        "relations": [{"head": h, "child": c, "relationLabel": "works_for"} for h, c in relations],
    }


@pytest.mark.parametrize("inclusive", [0, 1])
def test_ubiai_relations_name_first_tokens(tmp_path, inclusive):
    (doc,) = read(tmp_path / "a.txt", [ubiai((3, 1), inclusive=inclusive)])
    assert facts(doc) == [A]
    assert negatives(doc) == [("Orvane", "Oslo"), ("Ada", "Oslo")]


def test_an_entity_without_a_quote_counts_as_the_others_do(tmp_path):
    item = ubiai((3, 1))
    del item["tokens"][0]["text"]
    assert facts(read(tmp_path / "a.json", [item])[0]) == [A]


def test_ubiai_with_a_dangling_relation_gives_no_negatives(tmp_path):
    with pytest.raises(InputError, match=r"record 1.*entity 9"):
        read(tmp_path / "a.json", [ubiai((3, 1), (3, 9))])
    (doc,) = read(tmp_path / "a.json", skip_broken=True)
    assert (facts(doc), negatives(doc)) == ([A], [])


# Pair columns

TEXT = "Ada left and Ada joined Orvane"


@pytest.mark.parametrize(
    ("columns", "cells", "head_start"),
    [
        ("head,head_offset,tail,tail_offset", "Ada,0,Orvane,24", 0),
        ("head,head_offset,tail,tail_offset", "Ada,0.0,Orvane,24.0", 0),
        ("head,head_offset,tail,tail_offset", "Ada,1,Orvane,25", 0),
        ("head,head_offset,tail,tail_offset", "Ada,3,Orvane,5", 13),
        ("head,head_offset,tail,tail_offset", "Ada,,Orvane,24", 13),
        ("e1_start,e1_end,e2_start,e2_end", "0,3,24,30", 0),
        (
            "Subject,Subject Start,Subject End,Object,objectStart,objectEnd",
            "ada,0,2,Orvane,24,29",
            0,
        ),
        ("entity_1,entity_1_span,entity_2,entity_2_span", 'Ada,"[0, 3]",Orvane,"(24, 30)"', 0),
        ("chunk1,firstCharEnt1,chunk2,firstCharEnt2,direction", "Orvane,24,Ada,0,2", 0),
        ("head,tail", "Ada,orvane", 13),
    ],
)
def test_column_layouts(tmp_path, columns, cells, head_start):
    (doc,) = read(tmp_path / "a.csv", f"sentence,relation,{columns}\n{TEXT},works_for,{cells}\n")
    assert facts(doc) == [A]
    assert get_relations(doc)[0].head.start_char == head_start
    assert len(doc.ents) == 2


@pytest.mark.parametrize(
    ("columns", "cells", "cause"),
    [
        ("head,head_offset,tail,tail_offset", "Ada,5,Orvane,24", "should hold 'Ada'"),
        ("head,head_offset,tail,tail_offset", "Ada,x,Orvane,24", "whole number"),
        ("e1_start,e1_end,e2_start,e2_end", "0,2,24,29", "inclusive"),
        ("e1_start,e1_end,e2_start,e2_end", "0,1,5,6", "whole words"),
        ("head,tail", "Ad,Orvane", "'Ad' is not in the text"),
        ("head,tail", ",Orvane", "need a name"),
        ("head,tail,direction", "Ada,Orvane,left", "direction"),
    ],
)
def test_columns_that_do_not_fit_are_refused(tmp_path, columns, cells, cause):
    with pytest.raises(InputError, match=f"line 2.*{cause}"):
        read(tmp_path / "a.csv", f"text,label,{columns}\n{TEXT},works_for,{cells}\n")


def test_columns_with_types_negatives_and_no_spaces(tmp_path):
    rows = [
        "text;label;head;tail;head_type;tail_type",
        "安娜加入了奥凡;works_for;安娜;奥凡;PER;ORG",
        "Bergen Airport serves Bergen;serves;Bergen Airport;Bergen;FAC;GPE",
        "Ada sued Orvane;NA;Ada;Orvane;PER;ORG",
        "Bo met Orvane;;Bo;Orvane;PER;ORG",
    ]
    chinese, nested, negative, unlabelled = read(tmp_path / "a.csv", "\r\n".join(rows))
    assert entities(chinese) == [("安娜", "PER"), ("奥凡", "ORG")]
    assert get_relations(nested)[0].tail.start_char == 22
    assert (negatives(negative), negatives(unlabelled)) == ([("Ada", "Orvane")], [])


def test_columns_in_json_and_markers_before_columns(tmp_path):
    row = {"sentence": TEXT, "relation": "works_for", "head": "Ada", "head_offset": 0}
    assert facts(read(tmp_path / "a.json", [row | {"tail": "Orvane"}])[0]) == [A]
    rows = "text,label,e1,e2\n<e1>Ada</e1> joined <e2>Orvane</e2>,works_for,Ada,Orvane"
    assert read(tmp_path / "a.csv", rows)[0].text == "Ada joined Orvane"


# FewRel and DyGIE


def test_fewrel_takes_the_nearest_mentions_and_directions(tmp_path):
    item = {"tokens": TEXT.split(), "h": ["orvane", "Q2", [[5]]], "t": ["ada", "Q1", [[0], [3]]]}
    data = {"works_for(e2,e1)": [item], "employs": [{"tokens": []}, item]}
    with pytest.raises(InputError, match="sentence 1 of 'employs'"):
        read(tmp_path / "a.json", data)
    one, other = read(tmp_path / "a.json", skip_broken=True)
    assert (facts(one), facts(other)) == ([A], [("Orvane", "employs", "Ada")])
    assert [entity.start for entity in one.ents] == [3, 5]
    (unlabelled,) = read(tmp_path / "a.json", [item])
    assert not get_coverage(unlabelled)


DYGIE = {
    "doc_key": "d1",
    "sentences": [["Bo", "left", "."], ["Ada", "Lee", "joined", "Orvane", "."]],
    "ner": [[[0, 0, "PER"]], [[3, 4, "PER"], [6, 6, "ORG"]]],
    "relations": [[], [[3, 4, 6, 6, "works_for"]]],
}


def test_dygie_counts_through_the_document(tmp_path):
    (doc,) = read(tmp_path / "a.json", DYGIE)
    assert facts(doc) == [("Ada Lee", "works_for", "Orvane")]
    assert [sentence.start for sentence in doc.sents] == [0, 3]
    (doc,) = read(tmp_path / "a.json", {k: v for k, v in DYGIE.items() if k != "relations"})
    assert (len(doc.ents), negatives(doc)) == (3, [])


# INCEpTION

HEADER = """#FORMAT=WebAnno TSV 3.3
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value
#T_RL=webanno.custom.Link|comment|kind|BT_de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity

"""
TSV = HEADER + (
    r"""
#Text=😀 Bank of
#Text=Tessel pays.
1-1 0-2 😀 X _ _ _ _ _
1-2 3-7 Bank N Q1[1] ORG[1] *|odd works\_for|a\|b 2-1.1[0_1]|1-4[2_1]
1-3 8-10 of P Q1[1] ORG[1] _ _ _
1-4 11-17 Tessel N Q1[1]|*[2] ORG[1]|LOC[2] _ _ _
1-5 18-22 pays V _ _ _ _ _
1-6 22-23 . X _ _ _ _ _

#Sentence.id=s2
#Text=Adas
2-1 27-31 Adas N _ _ _ _ _
2-1.1 27-30 Ada _ * PER _ _ _
""".replace(" ", "\t")
    .replace("😀\tBank\tof", "😀 Bank of")
    .replace("Tessel\tpays", "Tessel pays")
)


@pytest.mark.parametrize("newline", ["\n", "\t\r\n"])
def test_webanno_stacks_subtokens_escapes_and_sentences(tmp_path, newline):
    (doc,) = read(tmp_path / "a.tsv", TSV.replace("\n", newline))
    bank = "Bank of\nTessel"
    assert sorted(facts(doc)) == [("Ada", "works_for", bank), ("Tessel", "a|b", bank)]
    assert entities(doc) == [(bank, "ORG"), ("Ada", "PER")]
    assert [sentence.text for sentence in doc.sents] == [f"😀 {bank} pays.", "Adas"]


def test_webanno_slots_are_relations(tmp_path):
    lines = [
        "#FORMAT=WebAnno TSV 3.2",
        "#T_SP=custom.Person|ROLE_custom.Person:jobs_custom.JobLink|custom.Firm",
        "#T_SP=custom.Firm|",
        "#Text=Ada Orvane",
        "1-1\t0-3\tAda\tworks_for\t1-2\t_",
        "1-2\t4-10\tOrvane\t_\t_\t*",
    ]
    (doc,) = read(tmp_path / "a.tsv", "\n".join(lines))
    assert (facts(doc), entities(doc)) == ([A], [("Ada", "Person"), ("Orvane", "Firm")])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("TSV 3.3", "TSV 2", "TSV v3"),
        ("2-1.1[0_1]", "1-5[0_1]", "line 10.*no entity"),
        ("18-22", "12-16", "line 13 does not fit"),
        ("\tP\t", "\t", "line 11.*6 columns"),
    ],
)
def test_webanno_faults_are_named(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "a.tsv", TSV.replace(old, new))


def make_cas(before="😀 ", label="works_for", linked=True):
    """Its relation points from Ada, the later entity, to Orvane."""
    types = cassis.TypeSystem()
    span, relation = types.create_type("custom.Span"), types.create_type("custom.Relation")
    sentence = types.create_type("de.tudarmstadt.ukp.dkpro.core.api.segmentation.type.Sentence")
    for type in span, relation:
        types.create_feature(type, "label", "uima.cas.String")
    for end in "Governor", "Dependent":
        types.create_feature(relation, end, span)
    cas, at = cassis.Cas(types, sofa_string=before + "Orvane grew. Ada joined."), len(before)
    tail = span(begin=at, end=at + 6, label="ORG")
    head = span(begin=at + 13, end=at + 16, label="PER")
    cas.add_all([head, tail, sentence(begin=0, end=at + 12), sentence(begin=at + 13, end=at + 24)])
    if linked:
        cas.add(relation(begin=at, end=at + 6, Governor=head, Dependent=tail, label=label))
    return cas


def cas_zip(name, cas):
    return zipped({f"{name}.xmi": cas.to_xmi(), "TypeSystem.xml": cas.typesystem.to_xml()})


def test_uima_as_json_xmi_folder_and_zip(tmp_path):
    cas = make_cas()
    write(tmp_path / "xmi" / "TypeSystem.xml", cas.typesystem.to_xml())
    xml_11 = cas.to_xmi().replace("version='1.0'", "version='1.1'").replace(" grew", "&#12;grew")
    for path in (
        write(tmp_path / "a.json", cas.to_json()),
        write(tmp_path / "xmi" / "a.xmi", xml_11),
        tmp_path / "xmi",
        write(tmp_path / "a.zip", cas_zip("a", cas)),
    ):
        (doc,) = read(path)
        assert (facts(doc), entities(doc)) == ([A], [("Orvane", "ORG"), ("Ada", "PER")])
        assert [sentence.text for sentence in doc.sents] == ["😀 Orvane grew.", "Ada joined."]


def test_xmi_needs_its_type_system(tmp_path):
    with pytest.raises(InputError, match=r"needs the TypeSystem\.xml"):
        read(tmp_path / "in" / "a.xmi", make_cas().to_xmi())
    write(tmp_path / "in" / "TypeSystem.xml", cassis.TypeSystem().to_xml())
    with pytest.raises(InputError, match="type system does not fit"):
        read(tmp_path / "in" / "a.xmi")


def test_a_project_export_gives_each_document_once(tmp_path):
    files = {
        "exportedproject.json": "{}",
        "source/one.txt": "Orvane grew.",
        "annotation_ser/one.txt/bo.ser": "",
        "annotation/one.txt/bo.zip": cas_zip("bo", make_cas("1 ", "overruled")),
        "curation/one.txt/CURATION_USER.zip": cas_zip("CURATION_USER", make_cas("1 ")),
        "annotation/two.txt/bo.zip": cas_zip("bo", make_cas("2 ")),
        "annotation/two.txt/cy.zip": cas_zip("cy", make_cas("2 ")),
        "annotation/two.txt/INITIAL_CAS.zip": cas_zip("INITIAL_CAS", make_cas("2 ", "suggested")),
        "annotation/three.txt/bo.zip": cas_zip("bo", make_cas("3 ", linked=False)),
    }
    docs = {doc[0].text: doc for doc in read(tmp_path / "project.zip", zipped(files))}
    assert {key: facts(doc) for key, doc in docs.items()} == {"1": [A], "2": [A], "3": []}
    assert negatives(docs["3"]) == [("Orvane", "Ada")]


def test_a_project_without_a_secondary_format_is_refused(tmp_path):
    files = {"exportedproject.json": "{}", "annotation_ser/one.txt/bo.ser": ""}
    with pytest.raises(InputError, match="secondary format"):
        read(tmp_path / "project.zip", zipped(files))


@given(st.text("aé😀 \\_|[", max_size=8).map(lambda text: f"x{text}x "))
def test_utf16_offsets_hold_after_any_text(tmp_path, before):
    at, word = utf16(before), before.strip().replace("\\", "\\\\")
    lines = [
        *(FAULTS / "webanno.tsv").read_text().splitlines()[:3],
        f"#Text={word} Ada Orvane",
        f"1-1\t0-{at - 1}\t{word}\t_\t_\t_",
        f"1-2\t{at}-{at + 3}\tAda\tPER\t_\t_",
        f"1-3\t{at + 4}-{at + 10}\tOrvane\tORG\tworks_for\t1-2",
    ]
    row = {"text": before + "Ada Orvane", "label": "works_for", "head": "Ada", "tail": "Orvane"}
    for name, content in {
        "a.tsv": "\n".join(lines),
        "a.json": make_cas(before).to_json(),
        "b.json": row | {"head_start": at, "tail_start": at + 4},
    }.items():
        (doc,) = read(tmp_path / name, content)
        assert facts(doc) == [A]
        assert doc.text.startswith(before)


# PubTator and BioC

TITLE = "Zelvan harms the liver. "
ABSTRACT = "Rash followed zelvan, and then a worse rash. Pain and acne were rare. Zelvan is new."
MENTIONS = [
    (0, "Zelvan", "Chemical", "C1"),
    (25, "Rash", "Disease", "D1"),
    (39, "zelvan", "Chemical", "C1"),
    (64, "rash", "Disease", "D1"),
    (70, "Pain", "Disease", "D2|D3"),
    (79, "acne", "Disease", ""),
    (95, "Zelvan", "Chemical", "C1"),
]


def pubtator(*relations, id="7"):
    lines = [f"{id}|t|{TITLE}", f"{id}|a|{ABSTRACT}"]
    lines += [f"{id}\t{at}\t{at + len(w)}\t{w}\t{t}\t{c}".strip() for at, w, t, c in MENTIONS]
    return "\n".join(lines + [f"{id}\tCID\t{h}\t{t}\tNovel" for h, t in relations]) + "\n"


def bioc(*relations):
    passages = [{"offset": 0, "text": TITLE}, {"offset": 25, "text": ABSTRACT}]
    for number, (at, word, type, concept) in enumerate(MENTIONS):
        annotation = {"id": str(number), "infons": {"type": type, "identifier": concept}}
        annotation |= {"text": word, "locations": [{"offset": at, "length": len(word)}]}
        passages[at > 0].setdefault("annotations", []).append(annotation)
    return {"id": "7", "passages": passages, "relations": list(relations)}


def bioc_xml(document, doctype="<!DOCTYPE collection SYSTEM 'BioC.dtd'>"):
    def infons(item):
        return "".join(f"<infon key='{k}'>{v}</infon>" for k, v in item["infons"].items())

    xml = f"<?xml version='1.0'?>{doctype}<collection><document><id>7</id>"
    for passage in document["passages"]:
        xml += f"<passage><offset>{passage['offset']}</offset><text>{passage['text']}</text>"
        for item in passage["annotations"]:
            xml += f"<annotation id='{item['id']}'>{infons(item)}<text>{item['text']}</text>"
            xml += "<location offset='{offset}' length='{length}'/>".format(**item["locations"][0])
            xml += "</annotation>"
        xml += "</passage>"
    xml += "".join(f"<relation>{infons(item)}</relation>" for item in document["relations"])
    return xml + "</document></collection>"


def cid(**infons):
    return bioc({"infons": infons})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", pubtator(("C1", "D1"))),
        ("a.PubTator", "\ufeff" + pubtator(("C1", "D1")).replace("\n", "\r\n\r\n")),
        ("a.xml", bioc_xml(cid(relation="CID", Chemical="C1", Disease="D1"))),
        ("a.xml", bioc_xml(cid(type="CID", role1="Chemical|MESH:C1", role2="Disease|D1"))),
        ("a.json", {"documents": [cid(type="CID", entity1="C1", entity2="D1")]}),
        ("a.json", {"PubTator3": [cid(type="CID", role1={"identifier": "C1"}, role2="D|D1")]}),
    ],
    ids=range(6),
)
def test_a_relation_of_concepts_makes_no_false_pairs(tmp_path, name, content):
    (doc,) = read(tmp_path / name, content)
    assert facts(doc) == [("zelvan", "CID", "Rash")]
    assert {frozenset(map(str.lower, pair)) for pair in negatives(doc)} == {
        frozenset(pair.split())
        for pair in ("zelvan", "rash", "zelvan pain", "rash pain")  # acne has no id
    }


def test_pubtator_composite_and_missing_concepts(tmp_path):
    text = pubtator(("C1", "D3")) + pubtator(("C1", "D9"), id="8").replace("new", "old")
    composite, missing = read(tmp_path / "a.txt", text, notes := Counter())
    assert facts(composite) == [("Zelvan", "CID", "Pain")]
    assert not [pair for pair in negatives(missing) if "zelvan" in map(str.lower, pair)]
    assert any("no mention" in note and "line 20" in note for note in notes)


def test_pubtator_faults_cost_only_their_document(tmp_path):
    text = pubtator(("C1", "D1")).replace("\t25\t29", "\t26\t30") + "7\tstray\n\n"
    text += pubtator(("C1", "D1"), id="8").replace("new", "old")
    with pytest.raises(InputError, match=r"line 4.*should hold 'Rash'(.|\n)*line 11"):
        read(tmp_path / "a.txt", text)
    damaged, sound = read(tmp_path / "a.txt", skip_broken=True)
    assert not negatives(damaged)
    assert negatives(sound)


def test_bioc_relations_of_annotations_go_by_role(tmp_path):
    nodes = [{"refid": "1", "role": "target"}, {"refid": "6", "role": "source"}]
    document = bioc({"infons": {"type": "custom.Relation", "label": "causes"}, "nodes": nodes})
    document["passages"][1]["offset"] += 5  # as where BC5CDR counts &apos; as six characters
    (doc,) = read(tmp_path / "a.jsonl", document)
    assert [(r.head.start_char, r.label, r.tail.text) for r in get_relations(doc)] == [
        (95, "causes", "Rash")
    ]
    assert len(negatives(doc)) == 20


def test_bioc_sentences_with_offsets_in_bytes(tmp_path):
    def span(id, at, text):
        return {"id": id, "text": text, "locations": [{"offset": at, "length": len(text)}]}

    relation = {"infons": {"type": "works_for"}, "nodes": [{"refid": "a"}, {"refid": "o"}]}
    sentences = [
        {"offset": 100, "text": "Hello."},
        {"offset": 110, "text": "é—é Ada joined Orvane", "relations": [relation]},
    ]
    passage = {"offset": 100, "sentences": sentences}
    passage["annotations"] = [span("a", 118, "Ada"), span("o", 129, "Orvane")]
    (doc,) = read(tmp_path / "a.json", {"passages": [passage]})
    assert (facts(doc), len(list(doc.sents))) == ([A], 2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_xml_reads_no_other_file(tmp_path, encoding):
    other = write(tmp_path / "other.txt", "private")
    dtd = write(tmp_path / "other.dtd", "<!ENTITY x 'private'>")
    for doctype in (
        f"<!DOCTYPE collection [<!ENTITY x SYSTEM '{other.as_uri()}'>]>",
        f"<!DOCTYPE collection SYSTEM '{dtd.as_uri()}'>",
    ):
        xml = bioc_xml(bioc(), doctype).replace("is new", "&x;").encode(encoding)
        for name in "a.xml", "a.xmi":
            with pytest.raises(InputError, match="XML entities") as error:
                read(tmp_path / name, xml, encoding=encoding)
            assert "private" not in str(error.value).replace(str(tmp_path), "")


def test_xml_may_declare_its_encoding(tmp_path):
    xml = bioc_xml(bioc()).replace("'1.0'", "'1.0' encoding='ISO-8859-1'").replace("new", "né")
    assert read(tmp_path / "a.xml", xml.encode("latin-1"))[0].text.endswith("né.")


def test_a_missing_library_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "bioc", None)
    with pytest.raises(InputError, match=r"\[formats\] extra"):
        read(tmp_path / "a.xml", bioc_xml(bioc()))


# Detection

SPANS = [{"start": 0, "end": 3, "label": "PER"}, {"start": 11, "end": 17, "label": "ORG"}]
RECORDS = {
    "jsonl": {"text": "Ada joined Orvane", "entities": SPANS},
    "prodigy": {"text": "Ada joined Orvane", "spans": SPANS},
    "doccano": json.loads((FAULTS / "doccano-tokens-key.jsonl").read_text()),
    "spert": {"tokens": ["Ada", "left"], "entities": [{"start": 0, "end": 1, "type": "PER"}]},
    "opennre": {"token": ["a", "b"], "h": {"pos": [0, 1]}, "t": {"pos": [1, 2]}},
    "ubiai": ubiai(),
    "dygie": DYGIE,
    "bioc": bioc(),
}
STRAYS = {"tokens": ["a"], "h": 1, "answer": "yes", "annotations": "none", "ner": [], "text": "a"}
STRAYS |= {"sentences": ["a"], "document": "a.txt", "passages": ["a"], "spans": 2, "data": {}}


@given(st.sampled_from(sorted(RECORDS)), st.sets(st.sampled_from(sorted(STRAYS))))
def test_stray_keys_do_not_change_the_format(tmp_path, format, keys):
    item = {key: STRAYS[key] for key in keys} | RECORDS[format]
    assert detect_format(write(tmp_path / "a.json", item)) == format


@pytest.mark.parametrize("first", ['{"text": "cut sh', "exported today", "[1]", '{"h": {}}'])
@pytest.mark.parametrize("name", ["a.jsonl", "a.txt"])
def test_a_broken_first_record_does_not_hide_the_format(tmp_path, name, first):
    line = json.dumps(DYGIE)
    assert detect_format(write(tmp_path / name, f"{first}\n{line}\n{line}")) == "dygie"


def test_untouched_records_do_not_hide_the_format(tmp_path):
    items = [{"text": "a", "entities": [], "relations": []}] * 500 + [RECORDS["doccano"]]
    assert detect_format(write(tmp_path / "a.json", items)) == "doccano"


def test_the_files_of_a_folder(tmp_path):
    files = {"a.PubTator": pubtator(), "a.xml": bioc_xml(bioc()), "b.jsonl.gz": "", "c.zip": ""}
    files |= {"TypeSystem.xml": "<typeSystemDescription/>", "pom.xml": "<p/>", "README.txt": "Hi"}
    for name, content in files.items():
        write(tmp_path / name, content)

    def names(format):
        return [file.name for file in annotation_files(tmp_path, format, Counter())]

    assert names(None) == ["a.PubTator", "a.xml", "b.jsonl.gz"]
    assert names("pubtator") == ["a.PubTator"]


@needs_shared
@pytest.mark.parametrize(
    "name", ["core/test.json.gz", "webred/webred_5.jsonl.gz", "knowledgenet/train.folds123.json.gz"]
)
def test_other_layouts_are_not_taken_for_known_ones(name):
    with pytest.raises(InputError, match="cannot tell the format"):
        read(SHARED / "data" / name)
