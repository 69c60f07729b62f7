"""The session, its workspaces and their preferences."""

from pydantic import MISSING

from stipula.adapters.workbench.records import now
from stipula.store import keys
from stipula.workbench.api.base import ApiMethods, reads, writes
from stipula.workbench.refusals import conflict
from stipula.workbench.sessions import write_cookie
from stipula.workbench.storage import Stored, edited, key_scope, new_id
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
        return self.replica.sessions.of(current_request())

    @writes
    def sessions_sign_in(self) -> SessionsSignInReply200:
        http = current_request()
        token = http.user if isinstance(http.user, str) else ""
        session, cookie = self.replica.sessions.sign_in(http, token)
        body = SessionBootstrapResponse.model_validate(self._describe(session).model_dump())
        return SessionsSignInReply200(body, set_cookie=write_cookie(http, cookie))

    @reads
    def sessions_read(self) -> WorkbenchSession:
        return self._describe(self.find_session())

    def _describe(self, session: Stored[WorkbenchSession]) -> WorkbenchSession:
        """The active workspace is the one whose preferences were edited last, or the oldest."""

        def last_used(workspace: Stored[Workspace]) -> int:
            preferences = self.storage.find(PREFERENCES, parent=workspace.number)
            return preferences.number if preferences else 0

        workspaces = self.storage.select(WORKSPACES, parent=session.number)
        update: dict[str, object] = {"workspace_ids": [each.row.id for each in workspaces]}
        if workspaces:
            update["active_workspace_id"] = max(workspaces, key=last_used).row.id
        return session.value.model_copy(update=update)

    @reads
    def workspaces_list(self) -> WorkspaceListResponse:
        workspaces = self.storage.select(WORKSPACES, parent=self.find_session().number)
        return WorkspaceListResponse(workspaces=[each.value for each in workspaces])

    @writes
    def workspaces_create(self, *, body: WorkspaceCreateRequest) -> Workspace:
        session = self.find_session()
        moment = now()
        workspace = Workspace(
            id=new_id(),
            owner_id=session.value.principal.id,
            created_at=moment,
            updated_at=moment,
            **body.model_dump(),
        )
        return self.storage.insert(WORKSPACES, workspace, parent=session.number).value

    @reads
    def workspaces_read(self, *, workspace_id: str) -> Workspace:
        return self.find_workspace(workspace_id).value

    @writes
    def workspaces_update(self, *, workspace_id: str, body: WorkspaceUpdateRequest) -> Workspace:
        workspace = self.find_workspace(workspace_id)
        return self.storage.update(workspace, edited(workspace.value, body))

    @writes
    def workspaces_delete(self, *, workspace_id: str) -> None:
        """Its connections end at each replica's next review."""
        workspace = self.find_workspace(workspace_id)
        run = self.storage.find(RUNS, parent=workspace.number, status="running")
        if run:
            raise conflict("busy", "A run is under way in this workspace.", run.row.id)
        for server in self.storage.select(SERVERS, parent=workspace.number):
            self.require_idle(server)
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
        preferences = edited(self._find_preferences(workspace), body)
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
