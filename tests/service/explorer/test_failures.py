from tests.service.explorer.helpers import API_KEY, click_and_wait, open_route, wait_for_answer


def test_wrong_key_is_reported_and_right_key_can_be_forgotten(open_page, server, expect):
    page = open_page(server.url)
    page.keyboard.type("wrong\n")
    expect(page.locator(".error")).to_have_text("The service rejected that API key.")
    page.keyboard.type(f"{API_KEY}\n")
    expect(page.locator(".examples")).to_be_visible()
    page.get_by_role("button", name="Forget key").click()
    expect(page.get_by_label("API key")).to_be_focused()
    assert page.evaluate("sessionStorage.length") == 0
    assert "second" not in page.inner_text("body")


def test_failed_map_keeps_list_and_can_be_retried(page, expect):
    page.route("**/v1/projection", lambda route: route.fulfill(status=502, body="<html>"), times=1)
    open_route(page, "neighbors?word=plum&map=pca")
    expect(page.locator(".error")).to_contain_text("HTTP status 502")
    expect(page.locator(".ranking li")).to_have_count(18)
    page.get_by_role("button", name="Retry").click()
    expect(page.locator(".map circle")).to_have_count(31)


def test_slow_request_is_shown_times_out_and_cannot_replace_newer_answer(page, expect):
    page.clock.install()
    pending = []
    page.route("**/v1/similarity", lambda route: pending.append(route), times=2)
    with page.expect_request("**/v1/similarity"):
        page.goto("/#similarity?a=plum&b=cello")
    expect(page.get_by_role("status")).to_have_text("Loading…")
    page.clock.fast_forward(20_000)
    expect(page.locator(".error")).to_contain_text("did not answer within 20 seconds")
    with page.expect_request("**/v1/similarity"):
        page.get_by_role("button", name="Retry").click()
    expect(page.get_by_role("status")).to_have_text("Loading…")
    open_route(page, "similarity?a=plum&b=plum")
    pending[1].fulfill(json={"inputs": [], "similarity": 0.5})
    wait_for_answer(page)
    expect(page.locator(".figure")).to_have_text("1.00")


def test_url_form_and_command_agree_while_service_is_down(page, expect):
    open_route(page, "similarity?a=plum&b=plum")
    page.context.set_offline(True)
    open_route(page, "affect?word=cello")
    expect(page.locator(".error")).to_contain_text("cannot be reached")
    expect(page.get_by_label("Word", exact=True)).to_have_value("cello")
    expect(page.locator("#command")).to_contain_text("/v1/affect?word=cello&model=second")
    expect(page.locator("#answer")).to_be_empty()
    page.context.set_offline(False)
    click_and_wait(page, page.get_by_role("button", name="Retry"))
    expect(page.locator(".figure")).to_have_count(3)


def test_missing_part_is_reported_before_typing(page, expect):
    open_route(page, "next-word?model=first")
    expect(page.get_by_role("status")).to_contain_text("first:1 has no lm part")
    click_and_wait(page, page.get_by_role("status").get_by_role("link", name="second"))
    expect(page.locator(".ranking")).to_be_visible()
    open_route(page, "relations")
    expect(page.get_by_role("status")).to_contain_text("firth add wordnet MODEL adds it. No served")
