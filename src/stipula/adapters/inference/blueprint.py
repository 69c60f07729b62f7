"""Works out what a plan fixes: a scenario and its server, with every program found."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from stipula.adapters.inference import programs
from stipula.adapters.inference.providers import Provider, load_provider
from stipula.adapters.inference.settings import Settings
from stipula.adapters.inference.weights import hash_tokenizer, hash_weights
from stipula.adapters.serve import Recovery, ToolError
from stipula.documents.json_types import JsonObject
from stipula.store.folder import STATE_FOLDER
from stipula_models.inference.definitions import InferenceScenario, InferenceServer

RUNS_FOLDER = STATE_FOLDER / "runs"


@dataclass(frozen=True)
class Blueprint:
    """All that is needed to run one scenario."""

    root: Path
    scenario: InferenceScenario
    server: InferenceServer
    timeout_seconds: float
    listed_weights: Sequence[str] = ()

    @classmethod
    def draw(cls, settings: Settings, name: str, timeout_seconds: float | None) -> Self:
        """Make the blueprint of a scenario from the project as it is now."""
        if name not in settings.scenario_names:
            raise ToolError(
                "INVALID_ARGUMENTS",
                f"There is no scenario {name!r}.",
                details={"scenarios": settings.scenario_names},
                recovery=Recovery.call("list_inference_configurations"),
            )
        root = settings.root
        scenario = settings.read_scenario(name)
        server = settings.read_server(scenario.server)
        scenario.executable = programs.locate(scenario.executable, root)
        scenario.oracle = _locate_program(scenario.oracle, root)
        server.command = _locate_program(server.command, root)
        tokenizer = root / scenario.tokenizer
        if tokenizer.is_dir():  # Otherwise it is a name on Hugging Face.
            scenario.tokenizer = str(tokenizer)
        timeout_seconds = timeout_seconds or load_provider(scenario.provider).timeout_seconds
        return cls(
            root, scenario, server, float(timeout_seconds), settings.read_weights(server.name)
        )

    @classmethod
    def from_body(cls, root: Path, body: JsonObject) -> Self:
        """Restore the blueprint of a stored plan."""
        scenario = InferenceScenario.model_validate(body["scenario"])
        server = InferenceServer.model_validate(body["server"])
        return cls(root, scenario, server, body["timeout_seconds"])

    def to_body(self) -> JsonObject:
        """Return all that the plan depends on, and nothing else."""
        executable = self.scenario.executable
        commands = [[executable], self.server.command, self.scenario.oracle]
        fingerprints = [programs.fingerprint(command, self.root) for command in commands if command]
        body: JsonObject = {
            "scenario": self.scenario.model_dump(mode="json"),
            "server": self.server.model_dump(mode="json"),
            "timeout_seconds": self.timeout_seconds,
            "command": self.build_command("RUN_ID"),
            "executables": fingerprints,
            "provider_version": programs.find_installed_versions(
                self.provider.distribution, executable
            ),
        }
        weights = hash_weights(self.server, self.listed_weights, self.root)
        if weights:
            body["weights"] = weights
        tokenizer = hash_tokenizer(self.scenario.tokenizer, self.root)
        if tokenizer:
            body["tokenizer"] = tokenizer
        return body

    @property
    def provider(self) -> Provider:
        return load_provider(self.scenario.provider)

    def locate_result(self, run_id: str) -> Path:
        """Return the result file's path from the project's root, on which all replicas agree."""
        return RUNS_FOLDER / run_id / self.provider.result_file

    def build_command(self, run_id: str) -> list[str]:
        arguments = self.provider.arguments(self.scenario, self.server, self.locate_result(run_id))
        return [self.scenario.executable, *map(str, arguments)]


def _locate_program(command: list[str] | None, root: Path) -> list[str] | None:
    if not command:
        return command
    return [programs.locate(command[0], root), *command[1:]]
