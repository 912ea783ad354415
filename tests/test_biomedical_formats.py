"""PubTator and BioC."""

import sys
from collections import Counter

import pytest
from exports import A, negatives, read, write
from helpers import facts

from spacy_attncnn import get_relations
from spacy_attncnn.errors import InputError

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
