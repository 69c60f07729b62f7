"""What a plan fixes: a scenario and its server, with every program found."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from stipula.adapters.inference import programs
from stipula.adapters.inference.providers import Provider, provider_named
from stipula.adapters.inference.settings import Settings
from stipula.adapters.inference.weights import tokenizer_digests, weight_digests
from stipula.adapters.serve import Recovery, ToolError
from stipula.documents.pointers import Json
from stipula.store.folder import STATE_FOLDER
from stipula_models.inference.definitions import InferenceScenario, InferenceServer

RUNS_FOLDER = STATE_FOLDER / "runs"


@dataclass(frozen=True)
class Blueprint:
    root: Path
    scenario: InferenceScenario
    server: InferenceServer
    timeout_seconds: float
    listed_weights: Sequence[str] = ()

    @classmethod
    def draw(cls, settings: Settings, name: str, timeout_seconds: float | None) -> Self:
        if name not in settings.scenario_names:
            raise ToolError(
                "INVALID_ARGUMENTS",
                f"There is no scenario {name!r}.",
                details={"scenarios": settings.scenario_names},
                recovery=Recovery.call("list_inference_configurations"),
            )
        root, scenario = settings.root, settings.scenario(name)
        server = settings.server(scenario.server)
        scenario.executable = programs.locate(scenario.executable, root)
        scenario.oracle = _located(scenario.oracle, root)
        server.command = _located(server.command, root)
        if (tokenizer := root / scenario.tokenizer).is_dir():
            scenario.tokenizer = str(tokenizer)
        default = provider_named(scenario.provider).timeout_seconds
        return cls(
            root, scenario, server, float(timeout_seconds or default), settings.weights(server.name)
        )

    @classmethod
    def from_body(cls, root: Path, body: dict[str, Json]) -> Self:
        scenario = InferenceScenario.model_validate(body["scenario"])
        server = InferenceServer.model_validate(body["server"])
        return cls(root, scenario, server, body["timeout_seconds"])

    def body(self) -> dict[str, Json]:
        """All that the plan depends on, and nothing else."""
        executable = self.scenario.executable
        commands = filter(None, ([executable], self.server.command, self.scenario.oracle))
        model = {
            "weights": weight_digests(self.server, self.listed_weights, self.root),
            "tokenizer": tokenizer_digests(self.scenario.tokenizer, self.root),
        }
        return {
            **{part: files for part, files in model.items() if files},
            "scenario": self.scenario.model_dump(mode="json"),
            "server": self.server.model_dump(mode="json"),
            "timeout_seconds": self.timeout_seconds,
            "command": self.command("RUN_ID"),
            "executables": [programs.fingerprint(command, self.root) for command in commands],
            "provider_version": programs.installed_versions(self.provider.distribution, executable),
        }

    @property
    def provider(self) -> Provider:
        return provider_named(self.scenario.provider)

    def result_file(self, run_id: str) -> Path:
        """From the project's root, so that replicas with other roots agree on the command."""
        return RUNS_FOLDER / run_id / self.provider.result_file

    def command(self, run_id: str) -> list[str]:
        arguments = self.provider.arguments(self.scenario, self.server, self.result_file(run_id))
        return [self.scenario.executable, *map(str, arguments)]


def _located(command: list[str] | None, root: Path) -> list[str] | None:
    return command and [programs.locate(command[0], root), *command[1:]]
