import os
from pathlib import Path

import numpy as np
import pytest

from firth.queries import QUERIES
from tests.helpers import run_server
from tests.service.explorer.helpers import API_KEY, click_and_wait, open_route

# (route, selector, expected text)
ANSWERS = [
    ("similarity?a=Plum&b=plum", "#status", "Plum was found as plum."),
    ("similarity?a=qzxjkw+violin&b=plum", "#status", "Ignored, as unknown: qzxjkw."),
    ("similarity?a=violinn&b=plum&min_coverage=0", "#status", "Did you mean violin?"),
    ("similarity?a=melon&b=plum&model=first", ".error", "Served models that have it: second."),
    ("odd-one-out?word=plum,cello,peach,cherry", ".figure", "cello"),
    ("vector?word=violins&min_coverage=0", ".chips s >> nth=-1", ">"),
    ("senses?word=plum&context=a+peach+and+a+plum", "h2 mark", "in this sentence"),
    ("senses?word=plum&context=a+plum", "#answer", "No sense can be chosen"),
    ("senses?word=plum&context=a+peach", ".error", "'plum' does not occur"),
    ("axis?low=plum&high=cello&word=peach,violin", ".ranking li >> nth=0", "violin"),
    ("affect?word=plum", ".scale >> nth=0", "1.0mean 2.54.0"),
    ("next-word?text=zebra+plum", "#answer", "1 word that the language model does not know"),
    ("next-word?text=plum&prefix=vio", ".ranking data", "0.0"),
    ("perplexity?text=plum+zebra", ".ranking li >> nth=1", "zebraunknown"),
    ("spelling?text=😀+a+violinn+sonata", "p.text", "😀 a violinn violin sonata"),
    ("compare?word=plum&other=first:1", ".pair mark >> text=peach >> nth=1", "peach"),
    ("words?prefix=gl", "tbody", "glacier"),
]


def test_panels_explain_their_answers(page, expect):
    for route, selector, expected in ANSWERS:
        open_route(page, route)
        expect(page.locator(selector), route).to_contain_text(expected)


def test_texts_panel_shows_cosines_of_embeddings(page, server, expect):
    texts = ["plum peach", "violin cello", "cherry grape", "qzxj"]
    open_route(page, "texts?text=" + "%0A".join(texts))
    data = server.post("embeddings", input=texts[:3], model="second:3").json()["data"]
    vectors = np.array([item["embedding"] for item in data])
    cells = [float(text.replace("−", "-")) for text in page.locator("td").all_inner_texts()]
    assert cells == pytest.approx((vectors @ vectors.T).ravel(), abs=0.006)
    expect(page.locator(".ranking li").first.locator("bdi")).to_have_text([texts[0], texts[2]])
    expect(page.locator(".notice")).to_contain_text("qzxj is left out")


@pytest.fixture
def find_violations():
    """Return a callable that lists the accessibility rules that a page breaks, by axe-core."""
    if not (directory := os.environ.get("FIRTH_CLIENT_TOOLS")):
        pytest.skip("FIRTH_CLIENT_TOOLS is not set to the directory that `make clients` builds")
    source = (Path(directory) / "node_modules/axe-core/axe.min.js").read_text("utf-8")

    def run_axe(page):
        if not page.evaluate("'axe' in window"):
            page.evaluate(source)
        return page.evaluate("""async () => (await axe.run({resultTypes: ["violations"]})).violations
            .flatMap(rule => rule.nodes.map(node => `${rule.id}: ${node.html}`))""")

    return run_axe


def test_every_example_succeeds_and_is_accessible(page, find_violations):
    assert not find_violations(page)
    links = page.locator(".examples a").evaluate_all("links => links.map(link => link.hash)")
    available = {
        name
        for name, query in QUERIES.items()
        if not query.required_part or query.required_part.name in ("affect", "lm")
    }
    assert {link[1:].split("?")[0] for link in links} == available - {"projection"} | {
        "texts",
        "compare",
    }
    for i, link in enumerate([*links, "#model"]):
        page.emulate_media(color_scheme=["light", "dark"][i % 2])
        open_route(page, link)
        assert page.locator("#answer .card").count(), link
        assert not page.locator(".error").count(), link
        assert not find_violations(page), link


def test_errors_options_and_phone_layout_are_accessible(phone_page, find_violations):
    phone_page.emulate_media(color_scheme="dark")
    for route in ["neighbors?word=plum,cello,brake,ridge&k=3", "neighbors?word=pulm"]:
        open_route(phone_page, route)
        phone_page.locator("details").evaluate("details => details.open = true")
        assert not find_violations(phone_page), route


def test_unknown_query_gets_panel_from_schema(page, expect):
    def add_query(route):
        schema = route.fetch().json()
        schema["paths"]["/v1/rhymes"] = schema["paths"]["/v1/odd-one-out"]
        route.fulfill(json=schema)

    reply = {
        "share": 0.25,
        "groups": [{"ending": "-um", "results": [{"word": "drum", "score": 3}]}],
    }
    page.route("**/v1/openapi.json*", add_query)
    page.route("**/v1/rhymes", lambda route: route.fulfill(json=reply))
    page.reload()
    click_and_wait(page, page.locator(".examples").get_by_text("Rhymes"))
    expect(page.locator("#answer .card")).to_have_text(["Share25%", "-umdrum3.000"])


def test_encoder_model_has_sentence_fields(page, open_page, encoder_directory, tmp_path, expect):
    open_route(page, "neighbors")
    expect(page.get_by_label("In this sentence")).to_be_hidden()
    with run_server(tmp_path, encoder_directory) as server:
        page = open_page(server.url)
        open_route(page, "neighbors?map=pca")
        page.get_by_label("Words", exact=True).fill("jukebox")
        page.get_by_label("In this sentence").fill("The jukebox played a song.")
        click_and_wait(page, page.get_by_role("button", name="Show", exact=True))
        expect(page.get_by_role("status")).to_have_text("jukebox was encoded in its sentence.")
        expect(page.locator(".map circle").first).to_be_visible()
        open_route(page, "similarity?a=bank&b=bank&context=the+river+bank&context_b=a+bank+loan")
        expect(page.get_by_label("Sentence for the other word")).to_have_value("a bank loan")
        assert 0 < float(page.inner_text(".figure")) < 0.95


def test_api_docs_get_served_examples_after_authorization(open_page, server, expect):
    page = open_page(server.url)
    page.goto("/docs#/Queries/get_axis")
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".modal-ux input").fill(API_KEY)
    page.get_by_role("button", name="Apply credentials").click()
    page.locator(".modal-ux").get_by_role("button", name="Close").last.click()
    expect(page.get_by_placeholder("model")).to_have_value("second:3")
    page.get_by_role("button", name="Try it out").click()
    with page.expect_response("**/v1/axis?*") as response:
        page.get_by_role("button", name="Execute").click()
    assert response.value.status == 200
