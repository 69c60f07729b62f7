"""The announced end of a deprecated operation, parameter or property."""

from datetime import date
from typing import NamedTuple

from stipula.compare.report import Verdict


class Deprecation(NamedTuple):
    """What one version says about the end of something."""

    is_deprecated: bool
    written_sunset: date | None

    @property
    def sunset(self) -> date | None:
        """The date from which it may be removed. A date counts only beside `deprecated`."""
        if self.is_deprecated:
            return self.written_sunset
        return None

    def is_over(self, today: date) -> bool:
        return self.sunset is not None and self.sunset <= today

    def describe_early_removal(self) -> str:
        """Return words to follow "was removed" where that happened before the sunset."""
        if self.sunset is None:
            return ""
        return f" before its sunset on {self.sunset}"


class SunsetChange(NamedTuple):
    rule: str
    verdict: Verdict
    sentence: str
    """It has `{}` where words such as " of limit" may name what is deprecated."""
    dates: list[str]
    """The old date and the new one, which identify the finding."""


def judge_sunset(old: Deprecation, new: Deprecation, today: date) -> SunsetChange | None:
    """Judge an edit to a sunset. Clients plan by the date, so it may only move away."""
    before = old.sunset
    after = new.sunset
    dates = [str(before), str(after)]
    if before and after and after < before and today < before:
        sentence = f"The sunset{{}} was brought forward from {before} to {after}."
        return SunsetChange("sunset-advanced", "breaking", sentence, dates)
    if after and not before and after <= today:
        sentence = f"The new sunset{{}}, {after}, leaves clients no time to move."
        return SunsetChange("sunset-advanced", "review", sentence, dates)
    if before == after or not new.is_deprecated:
        return None
    sentence = "The sunset{} was called off."
    if after:
        sentence = f"The sunset{{}} is now on {after}."
    return SunsetChange("deprecation-changed", "compatible", sentence, dates)
