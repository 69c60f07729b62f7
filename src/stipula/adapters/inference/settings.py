"""The `[inference]` table. Each entry is checked when it is used, so one cannot spoil another."""

import shlex
from pathlib import Path
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from stipula.adapters.configuration import Table, check_table
from stipula.adapters.inference.providers import provider_named
from stipula.errors import InputError
from stipula.project.config import Project
from stipula.runtime.addresses import is_loopback
from stipula_models.inference.definitions import (
    InferenceScenario,
    InferenceScenarioProvider,
    InferenceServer,
)


def _loopback_url(url: str) -> str:
    root = url.rstrip("/").removesuffix("/v1")
    parts = urlsplit(root)
    plain = root.lower() == f"http://{parts.netloc.lower()}" and parts.username is None
    if not (plain and parts.port != 0 and is_loopback(parts.hostname or "")):
        raise ValueError("it must be plain HTTP on loopback, such as http://127.0.0.1:8080")
    return root


def _no_option(text: str) -> str:
    if text.startswith("-"):
        raise ValueError("it must not start with '-', or the provider would take it for an option")
    return text


def _words(command: object) -> object:
    return shlex.split(command) if isinstance(command, str) else command


_Argument = Annotated[str, Field(pattern=r"^[^\x00]*$")]
_Name = Annotated[_Argument, Field(min_length=1), AfterValidator(_no_option)]
_Command = Annotated[list[_Argument], Field(min_length=1)]
_Count = Annotated[int, Field(ge=1)]


class _Inference(Table):
    token_ttl_seconds: float = Field(default=600, gt=0, le=30 * 86400)
    servers: dict[str, Any] = Field(default_factory=dict)
    scenarios: dict[str, Any] = Field(default_factory=dict)


class _ServerTable(Table):
    base_url: Annotated[str, AfterValidator(_loopback_url)]
    model: _Name
    command: _Command | None = None
    weights: list[_Name] = Field(default_factory=list)


class _ScenarioTable(Table):
    server: str
    provider: InferenceScenarioProvider
    executable: _Name | None = None
    requests: _Count = 8
    concurrency: _Count = 1
    input_tokens: _Count = 32
    output_tokens: _Count = 16
    tokenizer: _Name | None = None
    seed: int = Field(default=0, ge=0)
    oracle: Annotated[_Command, BeforeValidator(_words)] | None = None


_Table = TypeVar("_Table", bound=Table)


class Settings:
    def __init__(self, project: Project) -> None:
        self.root = project.root
        self._project = project
        self._table = self._check(_Inference, dict(project.table("inference")))
        self.token_ttl_seconds = self._table.token_ttl_seconds
        self.server_names = list(self._table.servers)
        self.scenario_names = list(self._table.scenarios)

    def server(self, name: str) -> InferenceServer:
        table = self._server(name)
        fields = table.model_dump(exclude={"weights"})
        return InferenceServer(name=name, managed=table.command is not None, **fields)

    def weights(self, server: str) -> list[str]:
        for path in (paths := self._server(server).weights):
            if not (self.root / Path(path).expanduser()).exists():
                place = self._project.place("inference", "servers", server, "weights")
                raise InputError(place, f"{path} does not exist")
        return paths

    def scenario(self, name: str) -> InferenceScenario:
        table = self._check(_ScenarioTable, self._table.scenarios[name], "scenarios", name)
        if table.server not in self.server_names:
            reason = f"there is no table [inference.servers.{table.server}]"
            raise InputError(self._project.place("inference", "scenarios", name, "server"), reason)
        table.executable = table.executable or provider_named(table.provider).program
        table.tokenizer = table.tokenizer or self.server(table.server).model
        return InferenceScenario(name=name, **table.model_dump())

    def _server(self, name: str) -> _ServerTable:
        return self._check(_ServerTable, self._table.servers[name], "servers", name)

    def _check(self, kind: type[_Table], table: object, *keys: str) -> _Table:
        return check_table(kind, table, self._project, "inference", *keys)
