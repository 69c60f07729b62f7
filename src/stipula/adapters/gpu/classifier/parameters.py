"""The fitted numbers, and the file that holds them."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from stipula.adapters.gpu.classifier.measures import VIEWS, View
from stipula.adapters.gpu.classifier.signals import SIGNALS
from stipula.adapters.gpu.settings import GpuSettings
from stipula.documents.document import Place
from stipula.documents.format_numbers import check_format
from stipula.documents.reading import read_document
from stipula.documents.writing import dump_json, write_atomic

SHIPPED = Path(__file__).with_name("fitted.json")
_FORMAT = 2
_FIRST_LEAST_CONFIDENCE = 0.55

_Chance = Annotated[float, Field(ge=0, le=1)]
_LogOdds = Annotated[float, Field(ge=-1000, le=1000)]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class SignalWeight(_Frozen):
    threshold: float
    """Where the signal says nothing."""
    weight: _LogOdds
    """Log-odds of training for each level above the threshold."""


class AnswerBand(_Frozen):
    """The scores at which one class is answered, and the confidence that they may claim."""

    margin: _LogOdds
    lowest_confidence: _Chance
    highest_confidence: _Chance

    def confidence(self, score: float) -> float:
        chance = 1 / (1 + math.exp(-abs(score)))
        return min(max(chance, self.lowest_confidence), self.highest_confidence)


class Scorer(_Frozen):
    """A logistic regression for one view. A class with no band is never answered."""

    terms: dict[str, SignalWeight]
    bias: _LogOdds = 0.0
    bands: dict[str, AnswerBand] = {}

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


class _Fitted(_Frozen):
    credit: list[str]
    idle_confidence: _Chance
    working_watts: tuple[float, float]
    """Work outside this range of power is unlike any that was fitted."""


class Parameters(_Fitted):
    format: Literal[2] = 2
    scorers: dict[str, Scorer]
    """By the name of their view."""
    lightest_training: float = 0.0
    """Below this utilisation the host holds a job back, and serving may look the same."""

    def scorer_for(self, view: View) -> Scorer | None:
        """A slow logger gives only brief windows to fit on. Their margins are the warier."""
        return self.scorers.get(view.name) or self.scorers.get(view._replace(is_brief=True).name)


class _FirstFormat(_Fitted):
    """One score for every kind of log."""

    format: Literal[1]
    terms: dict[str, SignalWeight]
    bias: _LogOdds
    highest_confidence: _Chance

    def migrated(self) -> Parameters:
        least = _FIRST_LEAST_CONFIDENCE
        band = AnswerBand(
            margin=math.log(least / (1 - least)),
            lowest_confidence=0,
            highest_confidence=self.highest_confidence,
        )
        classes = ("TRAINING", "INFERENCE") if self.highest_confidence >= least else ()
        scorer = Scorer(terms=self.terms, bias=self.bias, bands=dict.fromkeys(classes, band))
        # Without power, a saturated GPU shows nothing, whatever an old score made of it.
        scorers = {view.name: scorer for view in VIEWS if view.signals}
        return Parameters(**self.model_dump(include=set(_Fitted.model_fields)), scorers=scorers)


def configured_parameters(folder: Path, chosen: Path | None = None) -> Parameters:
    """Those chosen, else those that the project's `gpu.model` names, else the shipped ones."""
    return read_parameters(chosen or GpuSettings.around(folder).model or SHIPPED)


def read_parameters(path: Path) -> Parameters:
    document = read_document(path)
    root, data = Place(document), document.data
    check_format(data.get("format") if isinstance(data, dict) else None, _FORMAT, root)
    try:
        if data["format"] == 1:
            parameters = _FirstFormat.model_validate(data).migrated()
        else:
            parameters = Parameters.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise root.child(*first["loc"]).error(first["msg"]) from error
    for scorer in parameters.scorers.values():
        for name in scorer.terms.keys() - SIGNALS.keys():
            raise root.error(f"there is no signal {name!r}")
    return parameters


def write_parameters(path: Path, parameters: Parameters) -> None:
    if path.is_file():
        read_parameters(path)  # never replace another kind of file, or a newer format
    write_atomic(path, dump_json(parameters.model_dump(mode="json")))
