"""The served models: references, hot reloading and readiness."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from firth.errors import FirthError, InvalidRequest, NotReady, UnknownModel, quote_text
from firth.loaded_model import LoadedModel
from firth.storage.model_directory import Pin, split_version
from firth_service.discovery import find_models, parse_location
from firth_service.served_model import ServedModel
from firth_service.validation import TransientFault

# A deleted model is unloaded after this many scans, so that replacing it fails no request.
MAX_MISSED_SCANS = 10

log = logging.getLogger(__name__)


class ModelRegistry:
    """The open models. A request uses a single `LoadedModel`, so no response mixes two versions.

    One thread at a time calls `refresh_models`, which replaces the dict of models atomically.
    """

    def __init__(
        self, paths: Sequence[str], default_reference: str | None, on_reject: Callable[[str], None]
    ) -> None:
        self._paths, self._default_reference, self._on_reject = paths, default_reference, on_reject
        self._models: dict[str, ServedModel] = {}
        self._missed_scans = Counter[str]()
        self._is_starting = True

    @property
    def current_models(self) -> dict[str, LoadedModel]:
        """The current version of each model that answers, by name."""
        versions = {name: served.current for name, served in self._models.items()}
        return {name: v.model for name, v in versions.items() if v and v.blocklist_error is None}

    def require_models(self) -> None:
        """Raise `NotReady` without the default model, or if a fault of this replica left one closed.

        A damaged model is damaged for every replica, so it does not stop traffic to the others.
        """
        if not self.current_models:
            raise NotReady("no model is ready; see the server's log")
        for served in self._models.values():
            if not served.current and isinstance(served.error, TransientFault):
                raise NotReady("a model could not be loaded; see the server's log")
        with suppress(FirthError):
            if not self._default_reference or self.get_model(None):
                return
        raise NotReady("the default model is not ready; see the server's log")

    def resolve_reference(self, reference: str | None) -> tuple[LoadedModel, Pin | None]:
        """Return the current version of the referenced model, and the pin, if any."""
        served, pin = self._find_model(reference)
        return served.open_model(None), pin

    def get_model(self, reference: str | None) -> LoadedModel | None:
        """Return the referenced version without blocking, or None if it is not open yet."""
        served, pin = self._find_model(reference)
        return served.get_model(pin)

    def open_model(self, reference: str | None) -> LoadedModel:
        """Return the referenced version, blocking to open and pin it if necessary."""
        served, pin = self._find_model(reference)
        return served.open_model(pin)

    def _find_model(self, reference: str | None) -> tuple[ServedModel, Pin | None]:
        models = self._models
        if reference := reference or self._default_reference:
            name, pin = (reference, None) if reference in models else split_version(reference)
            if name in models:
                return models[name], pin
        names = [name for name, served in models.items() if served.current]
        if not names:
            raise NotReady("no model is ready; see the server's log")
        if reference:
            raise UnknownModel(
                f"model: expected one of {', '.join(names)}, got {quote_text(name)}", "model"
            )
        if len(names) > 1:
            raise InvalidRequest(f"model: expected one of {', '.join(names)}, got none", "model")
        return models[names[0]], None

    def refresh_models(self) -> None:
        """Apply changed blocklists, then serve the newest valid version of each model."""
        # First, since verifying a new version can take seconds, and a scan can fail.
        for served in self._models.values():
            served.refresh_blocklists()
        locations, models = find_models(self._paths), {}
        for name, location in locations.items():
            models[name] = self._models.get(name) or ServedModel(location, self._on_reject)
            models[name].location = location
            models[name].refresh_versions(self._is_starting)
            del self._missed_scans[name]
        available_paths = {location.directory.parent for location in locations.values()}
        available_paths &= {parse_location(path).directory for path in self._paths}
        for name, served in self._models.items():
            if name not in locations and self._keep_missing_model(served, available_paths):
                models[name] = served
        self._models, self._is_starting = models, False
        if self._default_reference:
            with suppress(FirthError):  # Keeps a pinned default open.
                self.open_model(None)

    def _keep_missing_model(self, served: ServedModel, available_paths: set[Path]) -> bool:
        """Count a scan that did not find `served`, and return whether it stays loaded.

        A path without any model is an outage, such as an unmounted volume, and unloads nothing.
        """
        name, is_outage = served.name, served.location.directory.parent not in available_paths
        if name not in self._missed_scans:
            log.warning("cannot find %s", served.location.directory)
        self._missed_scans[name] = 0 if is_outage else self._missed_scans[name] + 1
        if self._missed_scans[name] < MAX_MISSED_SCANS and (served.current or is_outage):
            return True
        log.warning("no longer serving %s", name)
        del self._missed_scans[name]
        return False
