"""Finds the hottest functions of a `perf record` file."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from stipula.adapters.perf.program import Perf
from stipula_models.perf.definitions import HotSymbol, ProfileSummary

TOP_SYMBOLS = 20
# Brackets occur in C++ names and in paths, but only a module starts with "/" or "[".
SAMPLE = re.compile(r"\s*(?P<period>\d+)\s+[0-9a-f]+ (?P<symbol>.*?) \((?P<module>[/\[].*)\)")


class _Function(NamedTuple):
    symbol: str
    module: str


class Profile:
    """Tallies the lines of `perf script`."""

    def __init__(self) -> None:
        self._samples: Counter[_Function] = Counter()
        self._periods: Counter[_Function] = Counter()

    def read(self, line: str) -> None:
        sample = SAMPLE.fullmatch(line)
        if sample is None:
            return
        function = _Function(sample["symbol"], sample["module"])
        self._samples[function] += 1
        # perf varies the period to keep its frequency, so the samples do not weigh the same.
        self._periods[function] += int(sample["period"])

    def summarise(self) -> ProfileSummary:
        total = self._periods.total() or 1
        symbols = [
            HotSymbol(
                symbol=function.symbol,
                module=function.module,
                samples=self._samples[function],
                percent=round(100 * period / total, 2),
            )
            for function, period in self._periods.most_common(TOP_SYMBOLS)
        ]
        return ProfileSummary(kind="profile", samples=self._samples.total(), top_symbols=symbols)


async def summarise_symbols(perf: Perf, file: Path) -> ProfileSummary:
    profile = Profile()
    fields = ("--hide-call-graph", "--fields", "period,ip,sym,dso")
    await perf.query("script", "--input", file, *fields, on_line=profile.read)
    return profile.summarise()
