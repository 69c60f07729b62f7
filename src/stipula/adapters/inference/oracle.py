"""Runs a scenario's own check of correctness, after the benchmark."""

from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from stipula.adapters.inference.workspace import Workspace
from stipula.documents.reading import read_document
from stipula.errors import InputError
from stipula_models.inference.definitions import InferenceServer, OracleStatus


class _Receipt(BaseModel):
    status: OracleStatus


class Opinion(NamedTuple):
    """What an oracle found, with the limitations that explain an inconclusive status."""

    status: OracleStatus
    limitations: Sequence[str] = ()


async def consult(command: Sequence[str], server: InferenceServer, workspace: Workspace) -> Opinion:
    """Run the oracle, and read its receipt. A broken oracle never passes."""
    receipt = workspace.folder / "oracle-receipt.json"
    env = {
        "STIPULA_BASE_URL": server.base_url,
        "STIPULA_MODEL": server.model,
        "STIPULA_RESULT_DIR": str(workspace.folder),
        "STIPULA_ORACLE_RECEIPT": str(receipt),
    }
    finished = await workspace.run("oracle", command, env)
    ending = f"The oracle ended with status {finished.returncode}"
    try:
        status = _Receipt.model_validate(read_document(receipt).data).status
    except (InputError, ValidationError):
        return Opinion("inconclusive", [f"{ending} and left no valid receipt; see oracle.log."])
    if status == "pass" and not finished.succeeded:
        return Opinion("inconclusive", [f"{ending}, so its pass does not count; see oracle.log."])
    return Opinion(status)
