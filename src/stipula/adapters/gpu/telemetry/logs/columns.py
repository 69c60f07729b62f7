"""Names the columns that logs have, in the words of each tool that writes them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from stipula.adapters.gpu.telemetry.logs import process_cells

_UNIT = re.compile(r"[\[(]([^\[\]()]*)[\])]")
_GPU_NUMBER = re.compile(r"(?<=gpu)\d{1,3}(?!\d)|(?<!\d)\d{1,3}$")


@dataclass(frozen=True, eq=False)
class Column:
    """One thing that a log may hold."""

    names: str
    """The titles that it goes by, in order of preference, in lower case and without punctuation."""
    units: Mapping[str, float] = field(default_factory=dict)
    """The factor that converts each unit to ours."""
    highest: float = inf
    highest_likely: float = inf
    """No GPU reaches this, so a number that would pass it has no thousands in it."""


def _percentage(names: str) -> Column:
    return Column(names, {"%": 1}, highest=100, highest_likely=100)


def _rate(names: str) -> Column:
    units = {"kb/s": 1e-3, "mb/s": 1, "mib/s": 1.048576, "gb/s": 1e3}
    return Column(names, units, highest=1e9, highest_likely=2e6)


TIME = Column("timestamp ts times time datetime elapseds elapsed", {"s": 1, "ms": 1e-3}, 1e14)
UTILIZATION = _percentage(
    "utilizationgpu utilpct gpuutilization gpuutilpct gpuutilpercent gpuutil gputl "
    "dcgmfidevgpuutil gract dcgmfiprofgrengineactive smact dcgmfiprofsmactive"
)
MEMORY = Column(
    "memoryused memusedmib memoryusedmib memused gpumemoryusedmib gpumemoryused gpumemused "
    "fbusd dcgmfidevfbused",
    {"mib": 1, "mb": 1, "gib": 1024, "gb": 1024},
    highest=1e9,
    highest_likely=300_000,
)
SIGNALS = {
    "utilization": UTILIZATION,
    "watts": Column(
        "powerdraw powerdrawaverage powerdrawinstant powerw powerdraww power gpupower gpupowerw "
        "dcgmfidevpowerusage",
        {"w": 1, "mw": 1e-3},
        highest=1e5,
        highest_likely=2500,
    ),
    "memory_mib": MEMORY,
    "process_count": Column("processcount", highest=1e6, highest_likely=999),
    "memory_utilization": _percentage("utilizationmemory memutilpct mcutl dcgmfidevmemcopyutil"),
    "pcie_rx": _rate("pcierx rxpci pcirx"),
    "pcie_tx": _rate("pcietx txpci pcitx"),
    "nvlink_tx": _rate("nvlinktx nvltx"),
    "sm_active": _percentage("smactive smutil smact dcgmfiprofsmactive"),
    "tensor_active": _percentage("tensoractive mmaact tenso dcgmfiprofpipetensoractive"),
    "dram_active": _percentage("dramactive drama dcgmfiprofdramactive"),
}
"""The column for each numeric field of a reading."""

INDEX = Column("index gpuindex entityid", highest=1e6)
UUID = Column("uuid gpuuuid")
OTHER_IDENTITY = Column("pcibusid gpubusid serial gpuserial gpu gpuid entity name gpuname")
COMMANDS = Column("command cmdline processname")
PROCESSES = Column(re.sub(r"\W", "", process_cells.TITLE))

NUMBER_COLUMNS = (TIME, INDEX, *SIGNALS.values())
TEXT_COLUMNS = (UUID, OTHER_IDENTITY, COMMANDS, PROCESSES)

# DCGM gives activity as a fraction and traffic in bytes, and its titles name no unit.
_DCGM_FRACTIONS = ("gract", "smact", "tenso", "drama")
_DCGM_BYTES = ("pcirx", "pcitx", "nvltx")
_SIGNAL_NAMES = set(" ".join(column.names for column in SIGNALS.values()).split())


class Title(NamedTuple):
    """The title of one column of a log, taken apart."""

    text: str
    name: str
    unit: str | None
    gpu: int | None
    """The GPU that it is for, in a log with columns such as gpu_util_0 and gpu_util_1."""

    def is_for(self, column: Column) -> bool:
        return self.name in column.names.split()

    def find_scale(self, column: Column) -> float:
        """Return the factor for cells that name no unit of their own."""
        if not column.units:
            return 1.0
        if self.unit is not None:
            if self.unit not in column.units:
                raise ValueError(f"the column {self.text[:40]!r} has an unknown unit")
            return column.units[self.unit]
        if self.name in _DCGM_FRACTIONS or self.name.startswith("dcgmfiprof"):
            return 100.0
        if self.name in _DCGM_BYTES:
            return 1e-6
        return 1.0


def parse_title(text: str) -> Title:
    unit = None
    brackets = _UNIT.search(text)
    if brackets:
        unit = brackets[1].lower().replace(" ", "")
    name = re.sub("[^a-z0-9]", "", _UNIT.sub("", text).lower())
    number = _GPU_NUMBER.search(name)
    if number:
        bare_name = name[: number.start()] + name[number.end() :]
        if bare_name in _SIGNAL_NAMES:
            return Title(text, bare_name, unit, int(number[0]))
    return Title(text, name, unit, None)
