"""Holds the numbers of a fitted classifier, and reads and writes their file in every format."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from stipula.adapters.gpu.fitted.measures import VIEWS, View
from stipula.adapters.gpu.fitted.signals import SIGNALS
from stipula.adapters.gpu.settings import GpuSettings
from stipula.documents.document import Place
from stipula.documents.format_numbers import check_format
from stipula.documents.reading import read_document
from stipula.documents.writing import dump_json, write_atomic

_FORMAT = 2
_FIRST_LEAST_CONFIDENCE = 0.55

_Chance = Annotated[float, Field(ge=0, le=1)]
_LogOdds = Annotated[float, Field(ge=-1000, le=1000)]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class SignalWeight(_Frozen):
    threshold: float
    """The value at which the signal says nothing."""
    weight: _LogOdds
    """The log-odds of training for each level above the threshold."""


class AnswerBand(_Frozen):
    """The scores at which one class is answered, and the confidence that they may claim."""

    margin: _LogOdds
    lowest_confidence: _Chance
    highest_confidence: _Chance

    def compute_confidence(self, score: float) -> float:
        chance = 1 / (1 + math.exp(-abs(score)))
        return min(max(chance, self.lowest_confidence), self.highest_confidence)


class Scorer(_Frozen):
    """A logistic regression for one view. A class with no band is never answered."""

    terms: dict[str, SignalWeight]
    bias: _LogOdds = 0.0
    bands: dict[str, AnswerBand] = {}

    def compute_votes(self, signals: Mapping[str, float]) -> dict[str, float]:
        """Return each signal's log-odds of training. A signal that is missing has no vote."""
        votes = {}
        for name, term in self.terms.items():
            if name in signals:
                to_level = SIGNALS[name].to_level
                votes[name] = term.weight * (to_level(signals[name]) - to_level(term.threshold))
        return votes

    def compute_score(self, signals: Mapping[str, float]) -> float:
        return self.bias + sum(self.compute_votes(signals).values())


class _Fitted(_Frozen):
    credit: list[str]
    idle_confidence: _Chance
    working_watts: tuple[float, float]
    """Work outside this range of power is unlike any that was fitted."""


class Parameters(_Fitted):
    """A fitted classifier, in the newest format."""

    format: Literal[2] = 2
    scorers: dict[str, Scorer]
    """The scorer for each view, by the view's name."""
    lightest_training: float = 0.0
    """Below this utilisation the host holds a job back, and serving may look the same."""

    def get_scorer(self, view: View) -> Scorer | None:
        """Fall back on the warier scorer for brief windows, which are all a slow logger gives."""
        return self.scorers.get(view.name) or self.scorers.get(view._replace(is_brief=True).name)


class _FirstFormat(_Fitted):
    """A classifier of format 1, which has one score for every view."""

    format: Literal[1]
    terms: dict[str, SignalWeight]
    bias: _LogOdds
    highest_confidence: _Chance

    def migrate(self) -> Parameters:
        least = _FIRST_LEAST_CONFIDENCE
        band = AnswerBand(
            margin=math.log(least / (1 - least)),
            lowest_confidence=0,
            highest_confidence=self.highest_confidence,
        )
        bands = {}
        if self.highest_confidence >= least:
            bands = {"TRAINING": band, "INFERENCE": band}
        scorer = Scorer(terms=self.terms, bias=self.bias, bands=bands)
        # Without power, a saturated GPU shows nothing, whatever an old score made of it.
        scorers = {view.name: scorer for view in VIEWS if view.signals}
        return Parameters(**self.model_dump(include=set(_Fitted.model_fields)), scorers=scorers)


def load_configured(folder: Path, chosen: Path | None = None) -> Parameters | None:
    """Read the classifier that was chosen, or else the one that the project names, if any."""
    path = chosen or GpuSettings.read(folder).model
    if path is None:
        return None
    return read_parameters(path)


def read_parameters(path: Path) -> Parameters:
    document = read_document(path)
    root = Place(document)
    format_number = None
    if isinstance(document.data, dict):
        format_number = document.data.get("format")
    check_format(format_number, _FORMAT, root)
    try:
        if format_number == 1:
            parameters = _FirstFormat.model_validate(document.data).migrate()
        else:
            parameters = Parameters.model_validate(document.data)
    except ValidationError as error:
        first = error.errors()[0]
        raise root.child(*first["loc"]).error(first["msg"]) from error
    for scorer in parameters.scorers.values():
        for name in scorer.terms:
            if name not in SIGNALS:
                raise root.error(f"there is no signal {name!r}")
    return parameters


def write_parameters(path: Path, parameters: Parameters) -> None:
    if path.is_file():
        read_parameters(path)  # Never replace another kind of file, or a newer format.
    write_atomic(path, dump_json(parameters.model_dump(mode="json")))
