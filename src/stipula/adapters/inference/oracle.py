"""A scenario's own check of correctness, which runs after the benchmark."""

from collections.abc import Sequence

from pydantic import TypeAdapter, ValidationError

from stipula.adapters.inference.workspace import Workspace
from stipula.documents.reading import read_document
from stipula.errors import InputError
from stipula_models.inference.definitions import InferenceServer, OracleStatus


async def consult(
    command: Sequence[str], server: InferenceServer, workspace: Workspace
) -> tuple[OracleStatus, list[str]]:
    """The oracle's verdict, and limitations that explain it. A broken oracle never passes."""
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
        claimed = read_document(receipt).data["status"]
        status: OracleStatus = TypeAdapter(OracleStatus).validate_python(claimed)
    except (InputError, LookupError, TypeError, ValidationError):
        return "inconclusive", [f"{ending} and left no valid receipt; see oracle.log."]
    if status == "pass" and not finished.succeeded:
        return "inconclusive", [f"{ending}, so its pass does not count; see oracle.log."]
    return status, []
