"""The fitted numbers, and the file that holds them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from stipula.adapters.gpu.classifier.signals import SIGNALS
from stipula.adapters.gpu.settings import GpuSettings
from stipula.documents.document import Place
from stipula.documents.format_numbers import check_format
from stipula.documents.reading import read_document
from stipula.documents.writing import dump_json, write_atomic

SHIPPED = Path(__file__).with_name("fitted.json")
_FORMAT = 1

_Chance = Annotated[float, Field(ge=0, le=1)]
_Weight = Annotated[float, Field(ge=-1000, le=1000)]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class SignalWeight(_Frozen):
    threshold: float
    """Where the signal says nothing."""
    weight: _Weight
    """Log-odds of training for each level above the threshold."""


class Parameters(_Frozen):
    format: Literal[1] = 1
    credit: list[str]
    terms: dict[str, SignalWeight]
    bias: _Weight
    highest_confidence: _Chance
    idle_confidence: _Chance
    working_watts: tuple[float, float]
    """Work outside this range of power is unlike any that was fitted."""

    def votes(self, signals: Mapping[str, float]) -> dict[str, float]:
        """Each signal's log-odds of training. One that is missing has no vote."""
        return {
            name: term.weight
            * (SIGNALS[name].level(signals[name]) - SIGNALS[name].level(term.threshold))
            for name, term in self.terms.items()
            if name in signals
        }

    def score(self, signals: Mapping[str, float]) -> float:
        return self.bias + sum(self.votes(signals).values())


def configured_parameters(folder: Path, chosen: Path | None = None) -> Parameters:
    """Those chosen, else those that the project's `gpu.model` names, else the shipped ones."""
    return read_parameters(chosen or GpuSettings.around(folder).model or SHIPPED)


def read_parameters(path: Path) -> Parameters:
    document = read_document(path)
    root, data = Place(document), document.data
    check_format(data.get("format") if isinstance(data, dict) else None, _FORMAT, root)
    try:
        parameters = Parameters.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise root.child(*first["loc"]).error(first["msg"]) from error
    for name in parameters.terms.keys() - SIGNALS.keys():
        raise root.child("terms", name).error(f"there is no signal {name!r}")
    return parameters


def write_parameters(path: Path, parameters: Parameters) -> None:
    if path.is_file():
        read_parameters(path)  # never replace another kind of file, or a newer format
    write_atomic(path, dump_json(parameters.model_dump(mode="json")))
