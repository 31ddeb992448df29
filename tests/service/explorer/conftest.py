from contextlib import ExitStack

import pytest

import firth_trainer
from tests.helpers import FAST_OPTIONS, TOPICS, generate_topic_lines, run_server
from tests.service.explorer.helpers import API_KEY, MARKUP, wait_for_answer

TIMEOUT_MILLISECONDS = 30_000
OPTIONS = FAST_OPTIONS | {"embedding_dim": 0}


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Serve `first`, where markup replaces melon, and by default `second`, which has parts."""
    directory = tmp_path_factory.mktemp("explorer")
    first, second = directory / "models/first", directory / "models/second"
    lines = [line.replace("melon", MARKUP) for line in generate_topic_lines()]
    firth_trainer.train(texts=lines, output=first, tokenizer="whitespace", **OPTIONS)
    firth_trainer.train(texts=generate_topic_lines(), output=second, **OPTIONS)
    words = [word for topic in TOPICS for word in topic]
    (directory / "ratings").write_text(
        "".join(f"{word} {1 + i // 8} 5 {i % 3}\n" for i, word in enumerate(words))
    )
    firth_trainer.add_affect(second, directory / "ratings")
    (directory / "text").write_text("plum peach cherry\n" * 300 + "violin cello\n" * 3)
    firth_trainer.add_lm(second, directory / "text")
    arguments = directory / "models", "--default-model", "second"
    with run_server(directory, *arguments, FIRTH_API_KEYS=API_KEY) as running:
        running.http.headers["authorization"] = f"Bearer {API_KEY}"
        yield running


@pytest.fixture
def open_page(browser):
    """Return a callable that opens a page. A script error, dialog or foreign request fails the test."""
    pytest.importorskip("playwright.sync_api").expect.set_options(timeout=TIMEOUT_MILLISECONDS)
    errors = []

    def open_url(url, api_key=None, **context_options):
        page = stack.enter_context(browser.new_context(base_url=url, **context_options)).new_page()
        page.set_default_timeout(TIMEOUT_MILLISECONDS)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("dialog", lambda dialog: errors.append(dialog))
        page.on("console", lambda line: "Content Security" in line.text and errors.append(line))
        allowed = (url, "data:", "blob:")
        page.on(
            "request", lambda request: request.url.startswith(allowed) or errors.append(request)
        )
        page.goto("./")
        if api_key:
            page.get_by_label("API key").fill(api_key)
            page.keyboard.press("Enter")
            page.wait_for_selector(".examples")
        wait_for_answer(page)
        return page

    with ExitStack() as stack:
        yield open_url
    assert not errors


@pytest.fixture
def page(open_page, server):
    return open_page(server.url, API_KEY)


@pytest.fixture
def phone_page(open_page, server):
    viewport = {"width": 375, "height": 667}
    return open_page(server.url, API_KEY, viewport=viewport, has_touch=True, is_mobile=True)


@pytest.fixture
def expect():
    return pytest.importorskip("playwright.sync_api").expect
