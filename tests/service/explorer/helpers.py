API_KEY = "sesame"
MARKUP = "=<img/src=x/onerror=alert(1)>'\"&amp;,$(id)"


def wait_for_answer(page):
    """Wait until the page has rendered its current URL, deferred cards included."""
    page.evaluate("new Promise(requestAnimationFrame)")
    page.wait_for_selector("main[aria-busy=false]:not(:has([aria-busy=true]))")


def open_route(page, fragment):
    page.evaluate(
        """fragment => new Promise(resolve => {
            addEventListener("hashchange", () => resolve(), {once: true});
            location.hash = fragment;
        })""",
        fragment,
    )
    wait_for_answer(page)


def click_and_wait(page, locator):
    """Click `locator`, which changes the route, and wait for the new answer."""
    page.evaluate("""() => {
        window.routeChange = new Promise(resolve => addEventListener("hashchange", () => resolve()));
    }""")
    locator.click()
    page.evaluate("routeChange")
    wait_for_answer(page)


def get_panel_link(page, title):
    return page.locator("nav").get_by_role("link", name=title)


def read_download(page, button_name):
    with page.expect_download() as download:
        page.get_by_role("button", name=button_name).click()
    return download.value.path().read_text("utf-8-sig")
