import asyncio
import select
import threading
from contextlib import ExitStack

from firth_service.executors import BoundedExecutor
from tests.helpers import TOPICS, run_server, wait_until
from tests.support.connections import encode_post, open_connection, read_response
from tests.support.metrics import read_metric

# 2,000 t-SNE runs take minutes, so this request is in progress until its client leaves.
ENDLESS_REQUEST = encode_post("projection", queries=["plum"] * 2000, k=20)


def test_heavy_requests_delay_no_light_one_and_stop_on_disconnect(topics_directory, tmp_path):
    options = ["--max-queue", 2, "--max-work", 10**9]
    with run_server(tmp_path, topics_directory, *options) as server:
        with ExitStack() as stack:
            connections = [
                stack.enter_context(open_connection(server, ENDLESS_REQUEST)) for _ in range(3)
            ]
            (refused,), _, _ = select.select(connections, [], [], 30)
            assert read_response(refused)[0] == 429
            overloaded = server.post("neighbors", queries=["plum"] * 2000)
            assert (overloaded.status_code, overloaded.headers["retry-after"]) == (429, "1")
            for response in (
                server.http.get("/readyz"),
                server.post("embeddings", model="topics:1", input=TOPICS[0] * 10),
                server.get("neighbors", word="plum", k=30),
                server.post("vector", queries=["plum"] * 2000),
            ):
                assert response.status_code == 200
        wait_until(lambda: read_metric(server, "firth_requests_total", status="499") == 2)
        # This batch runs in several slices, on the thread that the abandoned requests had.
        words = [word for topic in TOPICS for word in topic] * 60
        answers = server.post("neighbors/batch", queries=words).json()["answers"]
        assert [answer["inputs"][0]["text"] for answer in answers] == words
        assert answers[-1]["results"] == server.get("neighbors", word=words[-1]).json()["results"]


def test_cancelled_request_starts_no_more_slices():
    executed, started, released = [], threading.Event(), threading.Event()

    async def cancel_requests():
        executor = BoundedExecutor("test", 8)
        slices = [lambda: (started.set(), released.wait()), lambda: executed.append("second")]
        running = asyncio.create_task(executor.run_slices(slices))
        queued = asyncio.create_task(executor.run_slices([lambda: executed.append("queued")]))
        await asyncio.to_thread(started.wait)
        running.cancel()
        queued.cancel()
        await asyncio.wait([running, queued])
        released.set()
        await executor.run_slices([lambda: executed.append("next")])

    asyncio.run(cancel_requests())
    assert executed == ["next"]


def test_json_with_too_many_values_is_refused(server):
    for route in ("vector", "embeddings"):
        assert (
            server.post(route, model="topics:1", input="plum", x=[{}] * 400_000).status_code == 413
        )
    text = 'plum \\"{[,' * 150_000
    assert server.post("embeddings", model="topics:1", input=[text] * 2).status_code == 200
