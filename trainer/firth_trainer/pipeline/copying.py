"""`firth copy`: promotion of a version from one model to another."""

import logging
from contextlib import ExitStack

import firth
from firth.storage.model_directory import StrPath, parse_reference
from firth.storage.object_store import is_store_url
from firth.versioning.copying import LocalDestination, copy_version
from firth.versioning.mirror import download_temporarily
from firth.versioning.stored_model import StoreDestination

log = logging.getLogger(__name__)


def copy_model(
    source: StrPath,
    destination: StrPath,
    *,
    serving_only: bool = False,
    replace_blocklist: bool = False,
) -> firth.Model | str:
    """Verify one version, and publish it as the next version of `destination`.

    Nothing is published if it is already the newest there. The source's blocklist is added to the
    destination's, or replaces it with `replace_blocklist`. `serving_only` omits `training/`.
    Either side may be an `s3://`, `gs://` or `az://` URL. Return the published model or, if it is
    in object storage, its reference, such as `s3://bucket/wiki:3`.
    """
    local_directory = None if is_store_url(destination) else parse_reference(destination)[0]
    target = (
        LocalDestination(destination) if local_directory else StoreDestination(str(destination))
    )
    with ExitStack() as stack:
        if is_store_url(source):
            source = stack.enter_context(
                download_temporarily(str(source), serving_only, local_directory)
            )
        result = copy_version(source, target, serving_only, replace_blocklist)
    reference = f"{local_directory or str(destination).rstrip('/')}:{result.number}"
    if not result.is_new:
        log.info("%s is already this version", reference)
    return firth.load(reference) if local_directory else reference
