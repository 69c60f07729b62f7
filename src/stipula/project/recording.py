"""What a recorder knows to be secret before the first call."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from stipula.calls.recorded.masking import Masker, is_credential_setting
from stipula.calls.recorder.call_log import CallLog
from stipula.contract.model import Contract
from stipula.errors import StipulaError
from stipula.project.config import find_project
from stipula.project.credentials import Credentials
from stipula.sources.loading import load


def open_call_log(
    path: Path, sources: Sequence[Path], command: Sequence[str], warn: Callable[[str], None]
) -> CallLog:
    """A server may repeat the credentials that it gets in its environment and its arguments."""
    contracts = [*map(load, sources)] if sources else [*_project_contracts(warn)]
    credentials = Credentials("", Path.cwd())
    credentials.removed_from({"command": list(command)})
    variables = (
        value
        for name, value in os.environ.items()
        if is_credential_setting(name) and name not in ("PWD", "OLDPWD")
    )
    return CallLog(path, Masker(contracts, [*credentials.values.values(), *variables]), warn)


def _project_contracts(warn: Callable[[str], None]) -> Iterator[Contract]:
    """A project that is being edited must not keep a client from its server."""
    try:
        project = find_project()
        for name in project.contracts if project else ():
            yield project.load(name)  # type: ignore[union-attr]
    except StipulaError as error:
        warn(f"the project's contracts cannot say what is secret: {error}")
