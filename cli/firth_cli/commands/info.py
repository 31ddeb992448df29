"""`firth info`."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from firth.api.info import describe_model
from firth.loaded_model import open_model
from firth_cli.options import JsonOption, ModelArgument
from firth_cli.output import print_json, print_table

SHOWN_SETTINGS = (
    "window",
    "negatives",
    "epochs",
    "lr",
    "sample",
    "min_count",
    "seed",
    "from_model",
)


def print_info(
    model: ModelArgument,
    verify: Annotated[bool, typer.Option("--verify", help="Check every file's checksum.")] = False,
    json: JsonOption = False,
) -> None:
    loaded_model = open_model(model)
    if verify:
        loaded_model.version.verify_checksums(loaded_model.manifest.files)
    info, manifest = describe_model(loaded_model), loaded_model.manifest
    if json:
        print_json(info)
        return
    recall = "recall@10 {words} on words, {analogies} on analogies".format(**info["recall"])
    settings = manifest.details.get("settings", {})
    rows = {
        "model": loaded_model.name,
        "content id": info["content_id"],
        "versions": ", ".join(map(str, info["versions"])),
        "created": f"{datetime.fromtimestamp(manifest.created, UTC):%Y-%m-%d %H:%M} UTC",
        "words": f"{manifest.words:,}",
        "dimensions": manifest.dim,
        "text dimensions": info["embedding_dim"],
        "method": manifest.method,
        "settings": " ".join(
            f"{key}={settings[key]}" for key in SHOWN_SETTINGS if settings.get(key) is not None
        ),
        "tokenizer": manifest.tokenizer.kind,
        "subwords": info["subwords"] or "off",
        "index": "exact" if info["index"] == "exact" else f"quantised; {recall}",
        "parts": ", ".join(info["parts"]) or "none",
        **{
            scale: f"held-out r {correlation}"
            for scale, correlation in (info["affect"] or {}).items()
        },
        **({"language model": info["lm"]} if info["lm"] else {}),
        "size": f"{sum(file.bytes for file in manifest.files.values()) / 1e6:,.1f} MB",
    }
    print_table([*rows.items(), *([("checksums", "all match")] if verify else [])])
