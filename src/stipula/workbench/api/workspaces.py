"""The session, its workspaces and their preferences."""

from pydantic import MISSING
from starlette.requests import Request
from starlette.responses import Response

from stipula.adapters.workbench.records import now
from stipula.store import keys
from stipula.workbench.refusals import conflict
from stipula.workbench.replica import Replica
from stipula.workbench.routing import WORKSPACE, OperationTable, json_response
from stipula.workbench.sessions import with_cookie
from stipula.workbench.storage import Stored, edited, key_scope, new_id
from stipula.workbench.tables import EXECUTIONS, PREFERENCES, RUNS, SERVERS, WORKSPACES
from stipula_models.workbench import (
    SessionBootstrapResponse,
    WorkbenchSession,
    Workspace,
    WorkspaceCreateRequest,
    WorkspaceListResponse,
    WorkspacePreferences,
    WorkspacePreferencesUpdateRequest,
    WorkspaceUpdateRequest,
)

operation = OperationTable()


@operation("POST", "/runner/session", needs_session=False)
def bootstrap(replica: Replica, http: Request) -> Response:
    scheme, _, credentials = http.headers.get("authorization", "").partition(" ")
    offered = credentials.strip() if scheme.lower() == "bearer" else http.query_params.get("token")
    session, cookie = replica.sessions.sign_in(http, offered or "")
    reply = SessionBootstrapResponse.model_validate(read_session(replica, session).model_dump())
    return with_cookie(json_response(reply), http, cookie)


@operation("GET", "/runner/session")
def read_session(replica: Replica, session: Stored[WorkbenchSession]) -> WorkbenchSession:
    """The active workspace is the one whose preferences were edited last, or else the oldest."""

    def last_used(workspace: Stored[Workspace]) -> int:
        preferences = replica.storage.find(PREFERENCES, parent=workspace.number)
        return preferences.number if preferences else 0

    workspaces = replica.storage.select(WORKSPACES, parent=session.number)
    active = max(workspaces, key=last_used).row.id if workspaces else MISSING
    update = {"workspace_ids": [each.row.id for each in workspaces], "active_workspace_id": active}
    return session.value.model_copy(update=update)


@operation("GET", "/runner/workspaces")
def list_workspaces(replica: Replica, session: Stored[WorkbenchSession]) -> WorkspaceListResponse:
    workspaces = replica.storage.select(WORKSPACES, parent=session.number)
    return WorkspaceListResponse(workspaces=[each.value for each in workspaces])


@operation("POST", "/runner/workspaces")
def create_workspace(
    replica: Replica, session: Stored[WorkbenchSession], request: WorkspaceCreateRequest
) -> Workspace:
    moment = now()
    workspace = Workspace(
        id=new_id(),
        owner_id=session.value.principal.id,
        created_at=moment,
        updated_at=moment,
        **request.model_dump(),
    )
    return replica.storage.insert(WORKSPACES, workspace, parent=session.number).value


@operation("GET", WORKSPACE)
def read_workspace(workspace: Stored[Workspace]) -> Workspace:
    return workspace.value


@operation("PATCH", WORKSPACE)
def update_workspace(
    replica: Replica, workspace: Stored[Workspace], request: WorkspaceUpdateRequest
) -> Workspace:
    return replica.storage.update(workspace, edited(workspace.value, request))


@operation("DELETE", WORKSPACE, 204)
def delete_workspace(replica: Replica, workspace: Stored[Workspace]) -> None:
    """Its connections end at each replica's next review."""
    storage = replica.storage
    if run := storage.find(RUNS, parent=workspace.number, status="running"):
        raise conflict("busy", "A run is under way in this workspace.", run.row.id)
    for server in storage.select(SERVERS, parent=workspace.number):
        require_idle(replica, server.number)
    storage.delete(WORKSPACES, number=workspace.number)
    keys.forget(storage.database, key_scope(workspace.number))


def require_idle(replica: Replica, server: int) -> None:
    for status in ("running", "cancelling"):
        if execution := replica.storage.find(EXECUTIONS, parent=server, status=status):
            raise conflict("busy", "A call is under way. Cancel it first.", execution.row.id)


@operation("GET", f"{WORKSPACE}/preferences")
def read_preferences(replica: Replica, workspace: Stored[Workspace]) -> WorkspacePreferences:
    if stored := replica.storage.find(PREFERENCES, parent=workspace.number):
        return stored.value
    return WorkspacePreferences(
        workspace_id=workspace.row.id,
        input_mode="form",
        compact_mode=False,
        updated_at=workspace.value.created_at,
    )


@operation("PUT", f"{WORKSPACE}/preferences")
def update_preferences(
    replica: Replica, workspace: Stored[Workspace], request: WorkspacePreferencesUpdateRequest
) -> WorkspacePreferences:
    if request.selected_server_id is not MISSING:
        replica.storage.get(SERVERS, workspace.number, request.selected_server_id)
    preferences = edited(read_preferences(replica, workspace), request)
    return replica.storage.put(PREFERENCES, workspace.number, preferences)
