ARG PYTHON_IMAGE=python:3.14-slim-trixie

FROM ${PYTHON_IMAGE} AS build
RUN python -m venv /opt/firth
WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY core core
COPY trainer trainer
COPY service service
COPY cli cli
# Optional dependencies, separated by commas. An encoder model needs --build-arg EXTRAS=transformer.
ARG EXTRAS=""
RUN /opt/firth/bin/pip install --no-cache-dir --constraint constraints.txt ".${EXTRAS:+[$EXTRAS]}"

FROM ${PYTHON_IMAGE}
RUN useradd --uid 10001 --no-create-home firth && install -d -o firth -g firth /models
COPY --from=build /opt/firth /opt/firth
COPY docker/train.sh /opt/firth/train.sh
# Listening on all interfaces requires FIRTH_API_KEYS or --public, and the image sets neither.
ENV PATH=/opt/firth/bin:$PATH FIRTH_HOST=0.0.0.0 FIRTH_CACHE=/tmp/firth NUMBA_CACHE_DIR=/tmp/numba
USER 10001
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=3s --start-period=30s CMD ["python", "-c", \
    "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.getenv('FIRTH_HTTP_PORT', 8000))); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["firth"]
CMD ["serve", "/models"]
