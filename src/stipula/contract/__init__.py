"""Contracts: their one shape, their sources and their releases."""

from stipula.contract.loading import (
    Source,
    load,
    read_contract,
    source_exists,
    typespec_entry,
    unambiguous,
)
from stipula.contract.model import Contract, Defect, Kind, Side, Subject
from stipula.contract.release_format import parse_version
from stipula.contract.releases import Release, read_releases, write_release

__all__ = [
    "Contract",
    "Defect",
    "Kind",
    "Release",
    "Side",
    "Source",
    "Subject",
    "load",
    "parse_version",
    "read_contract",
    "read_releases",
    "source_exists",
    "typespec_entry",
    "unambiguous",
    "write_release",
]
