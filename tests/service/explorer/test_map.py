import csv
import itertools
from xml.etree import ElementTree

import pytest

from tests.helpers import TOPICS
from tests.service.explorer.helpers import MARKUP, click_and_wait, open_route, read_download


def get_dots(page):
    """Return the centre of each dot in the page's coordinates."""
    return page.locator(".map circle").evaluate_all("""dots => dots.map(dot => {
        const {x, y, width, height} = dot.getBoundingClientRect();
        return [x + width / 2, y + height / 2];
    })""")


def measure_spread(page):
    xs = [x for x, _ in get_dots(page)]
    return max(xs) - min(xs)


def assert_labels_are_separate(page):
    boxes = page.locator(".map text:not([display])").evaluate_all(
        "labels => labels.map(label => label.getBBox()).map(b => [b.x, b.x + b.width, b.y, b.y + b.height])"
    )
    for a, b in itertools.combinations(boxes, 2):
        assert min(min(a[i + 1], b[i + 1]) - max(a[i], b[i]) for i in (0, 2)) <= 0
    return len(boxes)


def test_several_words_have_own_colors_and_are_saved_as_svg_and_csv(page, server):
    open_route(page, "neighbors?word=plum,+cello&k=7&model=first&map=pca")
    assert page.locator(".legend li").all_inner_texts() == ["plum", "cello"]
    svg = ElementTree.fromstring(read_download(page, "Save SVG"))
    colors = {text.text: text.get("fill") for text in svg.iterfind(".//{*}text")}
    assert colors["peach"] == colors["cherry"] == colors["● plum"] != colors["● cello"]
    assert colors["violin"] == colors["● cello"]
    assert len(svg.findall(".//{*}circle")) == 16

    rows = list(csv.DictReader(read_download(page, "Save CSV").splitlines()))
    expected = server.post("neighbors", word="cello", k=7, model="first").json()["results"]
    assert [{"word": row["word"], "score": float(row["score"])} for row in rows[7:]] == expected
    assert f"'{MARKUP}" in [row["word"] for row in rows]


def test_map_zooms_and_pans_by_wheel_drag_and_keys(page):
    open_route(page, "neighbors?word=plum&map=pca")
    page.locator(".map").focus()
    spread, url = measure_spread(page), page.url
    page.keyboard.press("+")
    assert measure_spread(page) == pytest.approx(1.4 * spread, abs=1)
    x = get_dots(page)[0][0]
    page.keyboard.press("ArrowLeft")
    assert get_dots(page)[0][0] > x + 20
    page.keyboard.press("0")

    page.locator(".map").scroll_into_view_if_needed()
    x, y = get_dots(page)[0]
    page.mouse.move(x, y)
    page.mouse.wheel(0, -240)
    page.wait_for_selector(".map.zoomed")
    assert get_dots(page)[0] == pytest.approx([x, y], abs=2)
    page.mouse.down()
    page.mouse.move(x + 30, y + 20, steps=3)
    page.mouse.up()
    assert get_dots(page)[0] == pytest.approx([x + 30, y + 20], abs=2)
    assert page.url == url
    assert assert_labels_are_separate(page) > 1

    page.get_by_role("button", name="Reset").click()
    click_and_wait(page, page.locator(".map a:not(.main) text:not([display])").first)
    assert page.get_by_label("Words", exact=True).input_value() in TOPICS[0]
    assert "map=pca" in page.url


def test_phone_shows_map_first_without_overlaps_and_zooms_by_pinch(phone_page):
    page = phone_page
    open_route(page, "neighbors?word=plum")
    box = page.locator(".map").bounding_box()
    assert box["y"] < 667 - 200
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert page.locator(".ranking a").first.bounding_box()["height"] >= 44
    hidden_count = 31 - assert_labels_are_separate(page)
    assert (f"see {hidden_count} more label" in page.inner_text("#answer")) == (hidden_count > 0)

    spread, session = measure_spread(page), page.context.new_cdp_session(page)
    for event, offset in [("touchStart", 30), ("touchMove", 60), ("touchMove", 90)]:
        points = [{"x": 187 + sign * offset, "y": box["y"] + 100} for sign in (-1, 1)]
        session.send("Input.dispatchTouchEvent", {"type": event, "touchPoints": points})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.wait_for_selector(".map.zoomed")
    assert measure_spread(page) > 1.5 * spread

    page.get_by_role("button", name="Show 12 more").click()
    assert page.locator(".ranking li").count() == 30
    page.get_by_role("button", name="Panels").click()
    click_and_wait(page, page.get_by_role("link", name="Affect"))
    assert page.locator("nav").is_hidden()
    assert page.locator(".figure").count() == 3
