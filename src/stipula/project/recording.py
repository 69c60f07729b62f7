"""Opens a recording, and tells it what is secret before the first call."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from stipula.calls.recorded.masking import ExchangeMasker
from stipula.calls.recorder.call_log import CallLog
from stipula.connections.errors import Warn
from stipula.contract.model import Contract
from stipula.errors import StipulaError
from stipula.project.config import find_project
from stipula.secrets.masking import Masker
from stipula.secrets.names import is_secret_parameter
from stipula.secrets.settings import find_credentials_in_settings
from stipula.sources.loading import Source, load


def open_call_log(
    path: Path, sources: Sequence[Source], command: Sequence[str], warn: Warn
) -> CallLog:
    """Open a recording for a server that `command` starts, or for one at a URL.

    Without `sources`, the project's contracts say which values are secret.
    """
    contracts = [load(source) for source in sources] or list(_load_project_contracts(warn))
    # A server may repeat the credentials that it gets in its arguments and its environment.
    known = find_credentials_in_settings(Path.cwd(), command) + _find_credentials_in_environment()
    return CallLog(path, ExchangeMasker(contracts, known), warn)


def _find_credentials_in_environment() -> list[str]:
    masker = Masker()
    for name, value in os.environ.items():
        if is_secret_parameter(name) and name not in ("PWD", "OLDPWD"):
            masker.take(value)
        elif "://" in value:  # It may be a URL with a password.
            masker.mask_text(value)
    return masker.taken


def _load_project_contracts(warn: Warn) -> Iterator[Contract]:
    """Yield the project's contracts.

    A faulty one costs only a warning, since it must not keep a client from its server.
    """
    try:
        project = find_project()
        if project:
            yield from map(project.load, project.contracts)
    except StipulaError as error:
        warn(f"the project's contracts cannot say what is secret: {error}")
