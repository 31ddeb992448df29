"""A shortcut for plain GETs of `vector`, `similarity` and cached `neighbors`, with exact keys.

Validation, a task and the layers of ASGI take several times as long as such a lookup, so the HTTP
protocol offers each GET to the shortcut first. The application answers whatever it declines.
"""

import time
from collections.abc import Callable

from firth.errors import FirthError
from firth.loaded_model import LoadedModel
from firth.queries.base import Reply
from firth.queries.nearest import DEFAULT_K, get_cached_answer
from firth.queries.similarity import compute_cosine
from firth.search.resolution import describe_keys, look_up_word
from firth_service.dispatcher import QueryDispatcher
from firth_service.middleware import AccessPolicy, RequestRecorder, build_common_headers
from firth_service.request_parser import parse_query_string
from firth_service.responses import encode_json

MAX_LOOKUP_URL_BYTES = 1024


def _look_up_vector(model: LoadedModel, fields: dict[str, str]) -> Reply | None:
    if fields.keys() != {"word"} or (vector := look_up_word(model, fields["word"])) is None:
        return None
    return {"inputs": describe_keys(fields["word"]), "vector": vector}


def _look_up_similarity(model: LoadedModel, fields: dict[str, str]) -> Reply | None:
    x, y = look_up_word(model, fields.get("a")), look_up_word(model, fields.get("b"))
    if len(fields) != 2 or x is None or y is None:
        return None
    return {"inputs": describe_keys(fields["a"], fields["b"]), "similarity": compute_cosine(x, y)}


def _look_up_neighbors(model: LoadedModel, fields: dict[str, str]) -> Reply | None:
    """Return a cached search. It passed the server's limits when it was first requested."""
    k = fields.pop("k", str(DEFAULT_K))
    if fields.keys() != {"word"} or not (k.isascii() and k.isdigit()):
        return None
    return get_cached_answer(model, fields["word"], int(k))


# For each path, a function of the model and the parameters that returns None to decline.
LOOKUPS: dict[bytes, Callable[[LoadedModel, dict[str, str]], Reply | None]] = {
    b"/v1/vector": _look_up_vector,
    b"/v1/similarity": _look_up_similarity,
    b"/v1/neighbors": _look_up_neighbors,
}


class LookupShortcut:
    def __init__(
        self, dispatcher: QueryDispatcher, policy: AccessPolicy, recorder: RequestRecorder
    ) -> None:
        self._registry, self._metrics = dispatcher.registry, dispatcher.metrics
        self._policy, self._recorder = policy, recorder

    def answer_request(
        self, url: bytes, headers: dict[bytes, bytes]
    ) -> tuple[list[tuple[bytes, bytes]], bytes] | None:
        """Return the headers and body of a 200 response, already counted and logged, or None."""
        path, _, query_string = url.partition(b"?")
        if path not in LOOKUPS or len(url) > MAX_LOOKUP_URL_BYTES or b"#" in url:
            return None
        start_time, route = time.perf_counter(), path.decode()
        if b"origin" in headers or self._policy.check_access(route, headers):
            return None
        try:
            fields = parse_query_string(query_string)
            model = self._registry.get_model(fields.pop("model", None))
        except FirthError, OSError:
            return None
        if model is None or not (reply := LOOKUPS[path](model, fields)):
            return None
        body = encode_json({"model": model.name, **reply})
        request_id = self._recorder.get_request_id(headers)
        self._metrics.count_words(model.version.model_name, {"vocabulary": len(reply["inputs"])})
        self._recorder.record_request(request_id, "GET", route, 200, start_time, model.name)
        return [
            (b"content-length", b"%d" % len(body)),
            (b"content-type", b"application/json"),
            *build_common_headers(request_id),
        ], body
