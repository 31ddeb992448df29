import shutil

import pytest

from tests.helpers import run_server


@pytest.fixture(scope="session")
def server(topics_directory, tmp_path_factory):
    with run_server(tmp_path_factory.mktemp("server"), topics_directory.parent) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (path := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with (
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=path) as chromium,
    ):
        yield chromium
