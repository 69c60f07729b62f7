"""Reads the project's `[inference]` table."""

import shlex
from pathlib import Path
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from stipula.adapters.configuration import Table, check_table
from stipula.adapters.inference.providers import load_provider
from stipula.errors import InputError
from stipula.project.config import Project
from stipula.runtime.addresses import is_loopback
from stipula_models.inference.definitions import (
    InferenceScenario,
    InferenceScenarioProvider,
    InferenceServer,
)


def _check_loopback_url(url: str) -> str:
    root = url.rstrip("/").removesuffix("/v1")
    parts = urlsplit(root)
    # A plain URL has no user, path, query or fragment.
    is_plain = root.lower() == f"http://{parts.netloc.lower()}" and parts.username is None
    if not is_plain or parts.port == 0 or not is_loopback(parts.hostname or ""):
        raise ValueError("it must be plain HTTP on loopback, such as http://127.0.0.1:8080")
    return root


def _refuse_option(text: str) -> str:
    if text.startswith("-"):
        raise ValueError("it must not start with '-', or the provider would take it for an option")
    return text


def _split_words(command: object) -> object:
    if isinstance(command, str):
        return shlex.split(command)
    return command


_Argument = Annotated[str, Field(pattern=r"^[^\x00]*$")]
_Name = Annotated[_Argument, Field(min_length=1), AfterValidator(_refuse_option)]
_Command = Annotated[list[_Argument], Field(min_length=1)]
_Count = Annotated[int, Field(ge=1)]


class _Inference(Table):
    token_ttl_seconds: float = Field(default=600, gt=0, le=30 * 86400)
    servers: dict[str, Any] = Field(default_factory=dict)
    scenarios: dict[str, Any] = Field(default_factory=dict)


class _ServerTable(Table):
    base_url: Annotated[str, AfterValidator(_check_loopback_url)]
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
    oracle: Annotated[_Command, BeforeValidator(_split_words)] | None = None


_Table = TypeVar("_Table", bound=Table)


class Settings:
    """The servers and scenarios. Each is checked when it is used, so one cannot spoil another."""

    def __init__(self, project: Project) -> None:
        self.root = project.root
        self._project = project
        self._table = self._check(_Inference, dict(project.table("inference")))
        self.token_ttl_seconds = self._table.token_ttl_seconds
        self.server_names = list(self._table.servers)
        self.scenario_names = list(self._table.scenarios)

    def read_server(self, name: str) -> InferenceServer:
        table = self._check_server(name)
        fields = table.model_dump(exclude={"weights"})
        return InferenceServer(name=name, managed=table.command is not None, **fields)

    def read_weights(self, server: str) -> list[str]:
        paths = self._check_server(server).weights
        for path in paths:
            if not (self.root / Path(path).expanduser()).exists():
                place = self._project.place("inference", "servers", server, "weights")
                raise InputError(place, f"{path} does not exist")
        return paths

    def read_scenario(self, name: str) -> InferenceScenario:
        table = self._check(_ScenarioTable, self._table.scenarios[name], "scenarios", name)
        if table.server not in self.server_names:
            reason = f"there is no table [inference.servers.{table.server}]"
            raise InputError(self._project.place("inference", "scenarios", name, "server"), reason)
        table.executable = table.executable or load_provider(table.provider).program
        table.tokenizer = table.tokenizer or self.read_server(table.server).model
        return InferenceScenario(name=name, **table.model_dump())

    def _check_server(self, name: str) -> _ServerTable:
        return self._check(_ServerTable, self._table.servers[name], "servers", name)

    def _check(self, kind: type[_Table], table: object, *keys: str) -> _Table:
        return check_table(kind, table, self._project, "inference", *keys)
