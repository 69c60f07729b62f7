"""Signs the caller in, and keeps the workspaces and their preferences."""

from pydantic import MISSING

from stipula.adapters.workbench.records import now
from stipula.store import keys
from stipula.workbench.api.base import ApiMethods, reads, writes
from stipula.workbench.editing import apply_edit, list_given_fields, new_id, require_name
from stipula.workbench.refusals import conflict
from stipula.workbench.servers import require_idle
from stipula.workbench.sessions import write_cookie
from stipula.workbench.storage import Stored, key_scope
from stipula.workbench.tables import PREFERENCES, RUNS, SERVERS, WORKSPACES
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
from stipula_models.workbench.service import SessionsSignInReply200, current_request


class WorkspaceMethods(ApiMethods):
    async def authenticate_bearer_auth(self, *, token: str) -> str:
        self.replica.sessions.require_token(token)
        return token

    async def authenticate_token_in_query(self, *, key: str) -> str:
        return await self.authenticate_bearer_auth(token=key)

    @reads
    def authenticate_session_cookie(self, *, key: str) -> Stored[WorkbenchSession]:
        return self.replica.sessions.require_session(current_request())

    @writes
    def sessions_sign_in(self) -> SessionsSignInReply200:
        http = current_request()
        token = ""
        if isinstance(http.user, str):  # Otherwise the caller has come with a cookie.
            token = http.user
        session, cookie = self.replica.sessions.sign_in(http, token)
        body = SessionBootstrapResponse.model_validate(self._describe(session).model_dump())
        return SessionsSignInReply200(body, set_cookie=write_cookie(http, cookie))

    @reads
    def sessions_read(self) -> WorkbenchSession:
        return self._describe(current_request().auth["SessionCookie"])

    def _describe(self, session: Stored[WorkbenchSession]) -> WorkbenchSession:
        """The active workspace is the one whose preferences were edited last, or the oldest."""

        def find_last_use(workspace: Stored[Workspace]) -> int:
            preferences = self.storage.find(PREFERENCES, parent=workspace.number)
            if preferences is None:
                return 0
            return preferences.number

        owner = self.replica.sessions.owner
        workspaces = self.storage.select(WORKSPACES, parent=owner.number)
        update: dict[str, object] = {
            "principal": owner.value.principal,
            "workspace_ids": [each.row.id for each in workspaces],
        }
        if workspaces:
            update["active_workspace_id"] = max(workspaces, key=find_last_use).row.id
        return session.value.model_copy(update=update)

    @reads
    def workspaces_list(self) -> WorkspaceListResponse:
        workspaces = self.storage.select(WORKSPACES, parent=self.replica.sessions.owner.number)
        return WorkspaceListResponse(workspaces=[each.value for each in workspaces])

    @writes
    def workspaces_create(self, *, body: WorkspaceCreateRequest) -> Workspace:
        require_name(body.name)
        owner = self.replica.sessions.owner
        moment = now()
        workspace = Workspace(
            id=new_id(),
            owner_id=owner.value.principal.id,
            name=body.name,
            description=body.description,
            created_at=moment,
            updated_at=moment,
        )
        repeated = self.find_repeated(WORKSPACES, owner, body, workspace.id)
        if repeated:
            return repeated.value
        return self.storage.insert(WORKSPACES, workspace, parent=owner.number).value

    @reads
    def workspaces_read(self, *, workspace_id: str) -> Workspace:
        return self.find_workspace(workspace_id).value

    @writes
    def workspaces_update(
        self, *, workspace_id: str, if_updated_at: str | MISSING, body: WorkspaceUpdateRequest
    ) -> Workspace:
        workspace = self.find_workspace(workspace_id)
        edited = apply_edit(workspace.value, list_given_fields(body), if_updated_at)
        return self.storage.update(workspace, edited)

    @writes
    def workspaces_delete(self, *, workspace_id: str) -> None:
        """Its connections end at each replica's next review."""
        workspace = self.find_workspace(workspace_id)
        run = self.storage.find(RUNS, parent=workspace.number, status="running")
        if run:
            raise conflict("busy", "A run is under way in this workspace.", run.row.id)
        for server in self.storage.select(SERVERS, parent=workspace.number):
            require_idle(self.storage, server)
        self.storage.delete(WORKSPACES, number=workspace.number)
        keys.forget(self.storage.database, key_scope(workspace.number))

    @reads
    def workspaces_read_preferences(self, *, workspace_id: str) -> WorkspacePreferences:
        return self._find_preferences(self.find_workspace(workspace_id))

    @writes
    def workspaces_update_preferences(
        self, *, workspace_id: str, body: WorkspacePreferencesUpdateRequest
    ) -> WorkspacePreferences:
        workspace = self.find_workspace(workspace_id)
        if body.selected_server_id is not MISSING:
            self.storage.get(SERVERS, workspace.number, body.selected_server_id)
        earlier = self._find_preferences(workspace).model_dump(mode="json")
        fields = {**earlier, **list_given_fields(body), "updatedAt": now()}
        preferences = WorkspacePreferences.model_validate(fields)
        return self.storage.put(PREFERENCES, workspace.number, preferences)

    def _find_preferences(self, workspace: Stored[Workspace]) -> WorkspacePreferences:
        stored = self.storage.find(PREFERENCES, parent=workspace.number)
        if stored:
            return stored.value
        return WorkspacePreferences(
            workspace_id=workspace.row.id,
            input_mode="form",
            compact_mode=False,
            updated_at=workspace.value.created_at,
        )
