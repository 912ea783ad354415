"""INCEpTION's WebAnno TSV and UIMA CAS."""

import cassis
import pytest
from exports import FAULTS, A, entities, negatives, read, utf16, write, zipped
from helpers import facts
from hypothesis import given
from hypothesis import strategies as st

from spacy_attncnn.errors import InputError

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
