import json
import subprocess

from tests.helpers import TOPICS
from tests.service.explorer.helpers import (
    API_KEY,
    MARKUP,
    click_and_wait,
    get_panel_link,
    open_route,
    wait_for_answer,
)


def run_command(page):
    command = page.locator("#command code").text_content()
    assert API_KEY not in command + page.url
    return json.loads(
        subprocess.check_output(["sh", "-c", f"FIRTH_API_KEY={API_KEY}; {command} -s"])
    )


def test_keyboard_search_keeps_caret_and_back_works(page, expect):
    page.keyboard.type("vio")
    page.locator("#completions option[value=violin]").wait_for(state="attached")
    page.keyboard.type("lin\n")
    expect(page.locator(".map .main text")).to_have_text("violin")
    page.keyboard.type(", plum\n")
    expect(page.locator(".legend li")).to_have_text(["violin", "plum"])
    page.keyboard.type("s")
    expect(page.get_by_label("Words", exact=True)).to_have_value("violin, plums")

    first = page.locator(".ranking a").first
    neighbor = first.inner_text()
    assert neighbor in TOPICS[2]
    for _ in range(8):
        if not first.evaluate("link => link === document.activeElement"):
            page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".map .main text")).to_have_text([neighbor])
    page.go_back()
    expect(page.locator(".legend li")).to_have_count(2)


def test_model_and_version_follow_url_and_keep_form(page, expect):
    model, version = page.locator("#model"), page.locator("#version")
    expect(model).to_have_value("second")
    open_route(page, "similarity?model=second:1")
    assert (model.input_value(), version.input_value()) == ("second", "second:1")
    page.get_by_label("Other word", exact=True).fill("cello")
    model.focus()
    model.select_option("first")
    expect(version).to_have_value("first")
    wait_for_answer(page)
    expect(page.get_by_label("Other word", exact=True)).to_have_value("cello")
    expect(model).to_be_focused()

    open_route(page, "model?model=second")
    expect(page.locator("#answer")).to_contain_text("Corpus tokens12,000")
    click_and_wait(page, page.get_by_role("link", name="second:2"))
    expect(version).to_have_value("second:2")
    assert page.locator(".card", has_text="Parts").locator("dt").all_inner_texts() == ["affect"]
    open_route(page, "neighbors?word=plum&model=absent")
    expect(model).to_have_value("absent")
    click_and_wait(page, page.get_by_role("link", name="Use the default model"))
    expect(page.locator(".map")).to_be_visible()


def test_suggestion_replaces_one_item_and_word_is_carried(page, expect):
    open_route(page, "axis?word=cello,pulm,brake&low=peach&high=violin")
    expect(page.locator(".error")).to_contain_text("pulm is not in the vocabulary of second:3")
    click_and_wait(page, page.locator(".error").get_by_role("link", name="plum"))
    expect(page.get_by_label("Words, with commas")).to_have_value("cello, plum, brake")
    click_and_wait(page, get_panel_link(page, "Senses"))
    expect(page.get_by_label("Word", exact=True)).to_have_value("cello")
    click_and_wait(page, get_panel_link(page, "Axis"))
    expect(page.get_by_label("Words, with commas")).to_have_value("cello, plum, brake")
    expect(page.locator(".axis")).to_have_text("← peach0violin →")


def test_markup_stays_text_in_page_and_command(page, expect):
    open_route(page, "neighbors?word=plum&model=first&map=pca")
    click_and_wait(page, page.locator(".ranking").get_by_text(MARKUP))
    expect(page.locator(".map .main title")).to_have_text(MARKUP)
    assert page.locator("main img").count() == 0
    assert run_command(page)["inputs"][0]["word"] == MARKUP
    page.get_by_label("Words", exact=True).press("End")
    page.keyboard.type(", cello\n")
    expect(page.locator(".legend li")).to_have_text([MARKUP, "cello"])
    assert run_command(page)["answers"][0]["inputs"][0]["word"] == MARKUP


def test_long_text_keeps_its_lines_and_copy_needs_no_clipboard_api(page, server, expect):
    text = "plum peach cherry\nviolin cello\n" * 2500
    open_route(page, "perplexity")
    page.locator("textarea").evaluate("(box, text) => { box.value = text }", text)
    click_and_wait(page, page.get_by_role("button", name="Show", exact=True))
    expected = server.post("perplexity", text=text).json()["perplexity"]
    expect(page.locator(".figure")).to_have_text(f"{expected:.1f}")
    assert run_command(page)["perplexity"] == expected

    open_route(page, "perplexity?text=plum")
    page.evaluate("delete Navigator.prototype.clipboard")
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    page.locator("textarea").clear()
    page.keyboard.press("Control+V")
    expect(page.locator("textarea")).to_have_value(page.locator("#command code").text_content())
