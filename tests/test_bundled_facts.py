"""What the bundled model says of plain sentences. All are model-written and model-labelled."""

import pytest
import spacy
from bundling import checks, written
from helpers import NAME, facts, needs_sm

pytestmark = needs_sm

PEOPLE = [("Jane Smith", "Tom Baker"), ("Priya Raman", "Kwame Mensah"), ("Alice", "Bob")]
FIRMS = [("Microsoft", "GitHub"), ("Acme Corp", "Brightline Systems"), ("Siemens", "Altair")]
STATED = {
    "{p} works for {o}.": "{p};employer;{o}",
    "{p} is the CEO of {o}.": "{o};chief_executive_officer;{p}",
    "{p} founded {o}.": "{o};founded_by;{p}",
    "{o} was founded by {p}.": "{o};founded_by;{p}",
    "{o} acquired {r}.": "{r};acquired_by;{o}",
    "{o} was acquired by {r}.": "{o};acquired_by;{r}",
    "{r} is a subsidiary of {o}.": "{r};parent_organization;{o}",
    "{q} is the father of {p}.": "{q};child;{p}",
    "{q} is the son of {p}.": "{p};child;{q}",
    "{p} married {q}.": "{p};spouse;{q}",
    "{p} lives in Lisbon.": "{p};residence;Lisbon",
    "{o} is based in Munich.": "{o};headquarters_location;Munich",
}
UNSTATED = [
    "{p} never married {q}.",
    "{p} does not work for {o}.",
    "{p} was not born in Moscow.",
    "Did {p} found {o}?",
    "{o} may acquire {r}.",
    "{o} denied that it had bought {r}.",
    "{o} sued {r}.",
    "{p} phoned {q}.",
    "{p} visited Warsaw.",
]


@pytest.fixture(scope="module", params=[[], ["parser"]], ids=["parsed", "unparsed"])
def nlp(request):
    nlp = spacy.load("en_core_web_sm", exclude=["lemmatizer", *request.param])
    nlp.add_pipe(NAME)
    return nlp


def fillings(*patterns):
    for (p, q), (o, r) in zip(PEOPLE, FIRMS, strict=True):
        yield [pattern.format(p=p, q=q, o=o, r=r) for pattern in patterns]


@pytest.mark.parametrize("pattern", STATED)
def test_a_plain_statement_gives_its_fact_once(nlp, pattern):
    for text, fact in fillings(pattern, STATED[pattern]):
        assert [";".join(row).replace(".", "") for row in facts(nlp(text))] == [fact]


@pytest.mark.parametrize("pattern", UNSTATED)
def test_what_is_denied_doubted_or_unrelated_gives_nothing(nlp, pattern):
    for [text] in fillings(pattern):
        assert facts(nlp(text)) == [], text


def test_a_demonym_is_no_place(nlp):
    scheme = nlp.get_pipe(NAME).scheme
    places = {"located_in", "headquarters_location", "residence", "place_of_birth"}
    assert not [s for s in scheme.signatures if s[1] in places and s[2] in ("NORP", "LANGUAGE")]
    text = "Siemens is a German company that was founded in 1847."
    assert "German" not in [tail for _, _, tail in facts(nlp(text))]


def test_the_held_out_plain_sentences(nlp):
    passages = list(written.plain("test"))
    docs = list(nlp.pipe(passage.text for passage in passages))
    scores = checks.by_label(passages, docs).values()
    assert sum(s.tp for s in scores) / sum(s.tp + s.fn for s in scores) >= 0.9
    assert checks.silence(passages, docs) >= 0.95
