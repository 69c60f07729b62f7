"""Finds the hottest functions of a `perf record` file."""

import re
from collections import Counter
from pathlib import Path

from stipula.adapters.perf.program import Perf
from stipula_models.perf.definitions import HotSymbol, ProfileSummary

TOP_SYMBOLS = 20
# Brackets occur in C++ names and in paths, but only a module starts with "/" or "[".
SAMPLE = re.compile(r"\s*(?P<period>\d+)\s+[0-9a-f]+ (?P<symbol>.*?) \((?P<module>[/\[].*)\)")


class Profile:
    """Tallies the lines of `perf script`."""

    def __init__(self) -> None:
        self._samples: Counter[tuple[str, str]] = Counter()
        self._periods: Counter[tuple[str, str]] = Counter()

    def read(self, line: str) -> None:
        if sample := SAMPLE.fullmatch(line):
            place = sample["symbol"], sample["module"]
            self._samples[place] += 1
            self._periods[place] += int(sample["period"])

    def summary(self) -> ProfileSummary:
        total = self._periods.total() or 1
        symbols = [
            HotSymbol(
                symbol=symbol,
                module=module,
                samples=self._samples[symbol, module],
                percent=round(100 * period / total, 2),
            )
            for (symbol, module), period in self._periods.most_common(TOP_SYMBOLS)
        ]
        return ProfileSummary(kind="profile", samples=self._samples.total(), top_symbols=symbols)


async def summarise_symbols(perf: Perf, file: Path) -> ProfileSummary:
    profile = Profile()
    fields = ("--hide-call-graph", "--fields", "period,ip,sym,dso")
    await perf.query("script", "--input", file, *fields, on_line=profile.read)
    return profile.summary()
