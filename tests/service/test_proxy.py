"""The server behind nginx, configured by deploy/nginx.conf."""

import re
import shutil
import socket
import subprocess
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from tests.helpers import wait_until
from tests.support.connections import is_port_refused

CONFIGURATION = Path(__file__).parents[2] / "deploy/nginx.conf"


@pytest.fixture(scope="module")
def proxy(server, tmp_path_factory):
    """Yield a client for nginx, which serves Firth under the path prefix /firth/."""
    if not (nginx := shutil.which("nginx") or shutil.which("/usr/sbin/nginx")):
        pytest.skip("nginx is not installed")
    directory = tmp_path_factory.mktemp("nginx")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    site = re.sub(r"resolver .*", "", CONFIGURATION.read_text())
    for old, new in {
        "firth:8000 resolve": server.url.removeprefix("http://"),
        "listen 80": f"listen {address}",
        "location / ": "location /firth/ ",
        "http://firth;": "http://firth/; proxy_set_header Host localhost; proxy_buffering off;",
    }.items():
        assert old in site
        site = site.replace(old, new)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    paths = "".join(f"{kind}_temp_path {directory / kind};" for kind in kinds)
    (directory / "nginx.conf").write_text(
        f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ {paths} {site} }}"
    )
    with subprocess.Popen([nginx, "-p", directory, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_until(lambda: not is_port_refused(SimpleNamespace(url=address)))
            with httpx.Client(base_url=f"http://{address}/firth/", trust_env=False) as client:
                yield client
        finally:
            process.terminate()


def test_nginx_accepts_long_urls_and_large_bodies(proxy):
    assert proxy.get("v1/odd-one-out", params={"word": ["plum"] * 6000}).status_code == 200
    body = b'{"model": "topics:1", "input": "plum"}'.ljust(16 << 20)
    assert proxy.post("v1/embeddings", content=body).status_code == 200


def test_schema_and_docs_stay_inside_path_prefix(proxy, browser):
    schema = proxy.get("openapi.json")
    assert schema.url.join(schema.json()["servers"][0]["url"]) == proxy.base_url
    with browser.new_page() as page:
        page.goto(f"{proxy.base_url}docs#/Models/list_models_v1_models_get")
        page.get_by_role("button", name="Try it out").click()
        with page.expect_response("**/v1/models") as response:
            page.get_by_role("button", name="Execute").click()
        assert (response.value.url, response.value.status) == (f"{proxy.base_url}v1/models", 200)


def test_explorer_stays_inside_path_prefix(proxy, browser):
    with browser.new_page() as page:
        page.goto(f"{proxy.base_url}#neighbors?word=plum&map=pca")
        page.locator(".map text").first.wait_for()
        assert f"{proxy.base_url}v1/neighbors?" in page.inner_text("#command")
