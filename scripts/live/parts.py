"""Says where each part of the live environment lies."""

from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2] / ".stipula" / "live"


@dataclass(frozen=True)
class Part:
    name: str

    @property
    def folder(self) -> Path:
        return ROOT / self.name

    @property
    def stamp(self) -> Path:
        return self.folder / ".installed"

    @property
    def installed(self) -> bool:
        return self.stamp.exists()


LLAMA = Part("llama")
MODEL = Part("model")
AIPERF = Part("aiperf")
OTHER_CLIENTS = Part("clients")
