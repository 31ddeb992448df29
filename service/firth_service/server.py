"""The uvicorn server, with one worker process or several."""

import logging
import os
import resource
import signal
import socket
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

import uvicorn
from threadpoolctl import threadpool_limits

from firth.errors import InvalidRequest
from firth_service.access_log import configure_logging
from firth_service.discovery import check_models
from firth_service.metrics import Metrics
from firth_service.mirroring import mirror_stores
from firth_service.protocol import ConnectionLimits, HttpProtocol
from firth_service.settings import ServeSettings
from firth_service.supervisor import Supervisor, SupervisorLink

# While a thread runs, the event loop waits this long for the GIL, several times per request.
GIL_SWITCH_SECONDS = 0.0005
SHUTDOWN_TIMEOUT_SECONDS = 25
LISTEN_BACKLOG = 4096
# macOS reports no hard limit, but refuses a soft limit above this.
FALLBACK_DESCRIPTOR_LIMIT = 10_240
# The other descriptors are reserved for opening models.
CONNECTION_DESCRIPTOR_SHARE = 0.75

log = logging.getLogger(__name__)


def _raise_descriptor_limit() -> int:
    """Raise the soft limit on open files as far as the system allows, and return it."""
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    for limit in (hard_limit, FALLBACK_DESCRIPTOR_LIMIT):
        if limit > soft_limit:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard_limit))
                return limit
    return soft_limit


def _create_worker_app(paths: Sequence[str], settings: ServeSettings, metrics: Metrics) -> Any:
    from firth_service.app import create_app

    # Each worker uses one BLAS and OpenMP thread. The variables cover libraries that load later.
    threadpool_limits(1)
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    sys.setswitchinterval(GIL_SWITCH_SECONDS)
    return create_app(paths, settings, metrics)


def _run_worker(
    paths: Sequence[str],
    settings: ServeSettings,
    listener: socket.socket,
    supervisor_pipe: Connection | None = None,
) -> None:
    configure_logging()
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    # uvicorn re-raises the signal after shutdown; a clean shutdown must exit with 0.
    for number in (signal.SIGTERM, *([signal.SIGINT] if supervisor_pipe else [])):
        signal.signal(number, lambda *_: sys.exit(0))
    max_connections = int(CONNECTION_DESCRIPTOR_SHARE * _raise_descriptor_limit())
    limits, metrics = ConnectionLimits(settings.read_timeout_seconds, max_connections), Metrics()
    config = uvicorn.Config(
        partial(_create_worker_app, paths, settings, metrics),
        factory=True,
        http=partial(HttpProtocol, limits),  # type: ignore[arg-type]
        lifespan="on",
        ws="none",
        log_config=None,
        access_log=False,  # uvicorn's access log would contain query text.
        proxy_headers=False,
        server_header=False,
        backlog=LISTEN_BACKLOG,
        timeout_keep_alive=settings.keep_alive_seconds,
        timeout_lame_duck=settings.drain_seconds,
        timeout_graceful_shutdown=SHUTDOWN_TIMEOUT_SECONDS,
    )
    server = uvicorn.Server(config)
    link = SupervisorLink(supervisor_pipe, server, metrics) if supervisor_pipe else None
    try:
        server.run([listener])
    finally:
        if link:
            link.send_heartbeat()  # It carries the last requests' counts.


def _create_listener(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=LISTEN_BACKLOG)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise InvalidRequest(
            f"cannot listen on {host}:{port}: {reason}; try another --port or --host"
        ) from error


def serve(
    paths: Sequence[str], settings: ServeSettings, on_listening: Callable[[str], None] | None = None
) -> None:
    """Serve until SIGINT or SIGTERM, then finish the requests in flight.

    `on_listening` receives the URL once the socket is bound.
    """
    # A configuration error is raised once, before every worker would fail with it.
    settings.read_api_keys()
    with ExitStack() as stack:
        paths = stack.enter_context(mirror_stores(paths, settings.reload_seconds))
        check_models(paths, settings.default_model)
        listener = stack.enter_context(_create_listener(settings.host, settings.http_port))
        configure_logging()
        host, port = listener.getsockname()[:2]
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        log.info("listening on %s", url)
        if on_listening:
            on_listening(url)
        if settings.workers == 1:
            _run_worker(paths, settings, listener)
        else:
            Supervisor(partial(_run_worker, paths, settings), listener, settings.workers).run()
