"""The explorer and the API documentation. Every asset is served locally, so both work offline."""

from pathlib import Path

import fastapi_offline
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import FileResponse

from firth_service.dispatcher import QueryDispatcher

EXPLORER_DIRECTORY = Path(__file__).parent.parent / "explorer"
SWAGGER_DIRECTORY = Path(fastapi_offline.__file__).with_name("static")
PAGE_FILES = {"/": "index.html", "/docs": "docs.html"}
PAGE_HEADERS = {
    # If a word were ever rendered as markup, it could neither run a script nor send data.
    "content-security-policy": "default-src 'self'; img-src 'self' data:;"
    " style-src 'self' 'unsafe-inline'; frame-ancestors 'none'",
    "referrer-policy": "no-referrer",
    "cache-control": "no-cache",
}


def add_routes(router: APIRouter, _: QueryDispatcher) -> None:
    files = {
        path.relative_to(directory).as_posix(): path
        for directory, pattern in (
            (EXPLORER_DIRECTORY, "**/*.*"),
            (SWAGGER_DIRECTORY, "swagger-ui*"),
        )
        for path in directory.glob(pattern)
    }

    async def get_file(request: Request) -> Response:
        name = request.path_params.get("name") or PAGE_FILES[request.scope["route"].path]
        if name not in files:
            raise HTTPException(404)
        return FileResponse(files[name], headers=PAGE_HEADERS)

    for path in (*PAGE_FILES, "/static/{name:path}"):
        router.add_route(path, get_file, include_in_schema=False)
