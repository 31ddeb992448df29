"""The server's settings. Each is a flag of `firth serve` and a `FIRTH_*` variable."""

import ipaddress
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, SecretStr, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from firth.errors import InvalidRequest, validate_fields


def _split_values(value: Any) -> list[str]:
    return " ".join([value] if isinstance(value, str) else value).replace(",", " ").split()


CommaSeparated = Annotated[list[str], NoDecode, BeforeValidator(_split_values)]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class ServeSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="FIRTH_", env_ignore_empty=True, allow_inf_nan=False
    )

    host: str = Field("127.0.0.1", description="The address to listen on.")
    # Not `port`, since Kubernetes sets FIRTH_PORT for a service called firth.
    http_port: int = Field(8000, ge=0, le=65535, description="The port; 0 selects a free one.")
    workers: int = Field(1, ge=1, le=1024, description="Worker processes, which share the vectors.")
    default_model: str | None = Field(None, description="The model for requests that name none.")

    api_keys: SecretStr | None = Field(None, description="Bearer keys, separated by commas.")
    api_keys_file: Path | None = Field(None, description="A file with a key on each line.")
    public: bool = Field(False, description="Serve beyond loopback without keys.")
    allowed_hosts: CommaSeparated = Field(
        [], description="Host names to accept in the Host header."
    )
    cors_origins: CommaSeparated = Field([], description="Origins whose pages may call the API.")

    max_body_bytes: int = Field(4 << 20, ge=1, description="The maximum request body size.")
    max_embeddings_bytes: int = Field(
        16 << 20, ge=1, description="The maximum request body size for /v1/embeddings."
    )
    max_buffered_bytes: int = Field(
        128 << 20, ge=1, description="The total size of the large bodies that a worker holds."
    )
    max_batch: int = Field(2048, ge=1, description="The maximum queries or texts per request.")
    max_k: int = Field(1000, ge=1, description="The maximum `k` or `limit`.")
    max_work: int = Field(
        300_000, ge=1, description="The maximum cost of a request, in word lookups."
    )
    max_queue: int = Field(
        32, ge=1, description="Slow requests that a worker queues before it returns 429."
    )

    read_timeout_seconds: float = Field(
        20, gt=0, description="How long a client may stall a request or a response."
    )
    # Longer than most load balancers' timeouts, so that they close first.
    keep_alive_seconds: int = Field(75, ge=1, description="How long an idle connection stays open.")

    reload_seconds: float = Field(
        1.0, gt=0, description="The interval between scans for new versions."
    )
    drain_seconds: int = Field(0, ge=0, description="How long to accept requests after a SIGTERM.")
    access_log: bool = Field(True, description="Log a line for each request.")

    @model_validator(mode="after")
    def _require_keys_beyond_loopback(self) -> Self:
        if not (self.public or self.api_keys or self.api_keys_file or is_loopback(self.host)):
            raise ValueError(
                f"host: {self.host} is not a loopback address, so anyone who reaches it could read"
                " the models; set FIRTH_API_KEYS, or pass --public"
            )
        return self

    @classmethod
    def parse(cls, options: dict[str, Any]) -> Self:
        return validate_fields(cls, options)

    def read_api_keys(self) -> list[str]:
        keys = _split_values(self.api_keys.get_secret_value()) if self.api_keys else []
        if self.api_keys_file:
            lines = self.api_keys_file.read_text("utf-8-sig", errors="replace").splitlines()
            keys += _split_values(
                [line.partition(" #")[0] for line in lines if not line.lstrip().startswith("#")]
            )
        if (self.api_keys or self.api_keys_file) and not (
            keys and all(key.isascii() and key.isprintable() for key in keys)
        ):
            raise InvalidRequest(
                "the API keys are empty or malformed; expected printable ASCII keys in"
                " FIRTH_API_KEYS or --api-keys-file"
            )
        return keys
