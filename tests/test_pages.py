import shutil
from dataclasses import replace

import pytest
from helpers import EXAMPLE, marked

from spacy_attncnn import get_relations, render, set_relations

TEXT = "Ada Lindqvist works for Norvik Labs, which is based in Bergen."
EVIL = "</script><img/src=x/onerror=document.title='hit'>\"'"


@pytest.fixture(scope="module")
def page():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path).new_page(offline=True)


def test_keyboard_and_filters(page, nlp):
    page.goto("about:blank")
    doc = nlp(TEXT)
    set_relations(doc, [replace(rel, score=0.8) for rel in get_relations(doc)])
    page.set_content(render(doc))
    assert page.locator("summary:visible").count() == 2
    for key in "Tab", "Tab", "Tab", "Enter":
        page.keyboard.press(key)
    assert page.locator(".attention:visible").count() == 2
    page.select_option("#label", "based_in")
    assert page.locator("summary:visible").count() == page.locator(".arrow:visible").count() == 1
    page.locator(".arrow:visible button").click()
    assert "Bergen" in page.locator(".attention:visible").last.inner_text()
    page.locator("#score").press("End")
    assert page.locator("summary:visible").count() == 0


@pytest.mark.parametrize("text", ["[Ada|X] joined [Orvane|X]", "[ليلى|X] تعمل في [القاهرة|X]"])
def test_an_arrow_joins_its_entities(page, nlp, text):
    page.goto("about:blank")
    page.set_content(render(marked(nlp, text, (0, "r", 1))))
    arrow = page.locator(".arrow").bounding_box()
    boxes = [mark.bounding_box() for mark in page.locator("mark").all()]
    assert (boxes[0]["x"] < boxes[1]["x"]) == text.isascii()
    for x, box in zip(
        (arrow["x"], arrow["x"] + arrow["width"]), sorted(boxes, key=lambda b: b["x"]), strict=True
    ):
        assert box["x"] < x < box["x"] + box["width"]


def test_arrows_that_overlap_are_stacked(page, nlp):
    page.goto("about:blank")
    page.set_content(
        render(marked(nlp, "[a|X] [b|X] [c|X]", (0, "r", 1), (0, "r", 2), (1, "s", 0)))
    )
    assert len({arrow.bounding_box()["y"] for arrow in page.locator(".arrow").all()}) == 3


def test_text_and_labels_stay_text(page, nlp):
    doc = marked(nlp, f"[{EVIL}|{EVIL}] {EVIL} [b|X]", (0, EVIL, 1))
    doc.user_data["id"] = EVIL
    html = render([doc, nlp(""), nlp(EVIL)], title=EVIL)
    page.goto("about:blank")
    page.set_content(html)
    assert page.locator("img").count() == 0 and page.title() == EVIL
    assert page.locator("option").last.inner_text() == EVIL
    page.goto("about:blank")
    page.set_content(html._repr_html_())
    assert page.frame_locator("iframe").locator("mark").first.inner_text() == EVIL


def test_report(page, cli, model_path, tmp_path):
    cli("convert", EXAMPLE, "-o", tmp_path / "a.spacy")
    cli(
        "evaluate",
        model_path,
        tmp_path / "a.spacy",
        "--threshold",
        0,
        "--report",
        tmp_path / "r.html",
    )
    page.goto((tmp_path / "r.html").as_uri())
    assert page.locator(".matrix").count() == page.locator("polyline").count() == 2
    page.locator("summary").first.click()
    assert page.locator(".attention:visible").count() == 2
