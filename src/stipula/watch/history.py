"""Loads the kept versions of a server as contracts, and gives the site their history."""

from collections.abc import Sequence

from stipula.compare.entry import compare
from stipula.compare.policy import Policy
from stipula.connections.live import comparable
from stipula.contract.model import Contract
from stipula.contract.protocols import MCP
from stipula.documents.document import Document, Place
from stipula.project.live import lists_nothing
from stipula.render.history import History, HistoryEntry, address_consumers
from stipula.sources.loading import contract_in
from stipula.sources.source_files import SourceFiles
from stipula.watch.archive import ServerArchive


def read_version(archive: ServerArchive, number: int, ignore: Sequence[str] = ()) -> Document:
    """Read one version, without the parts in which a server may differ."""
    document = archive.snapshot(number)
    if not isinstance(document.data, dict):
        raise Place(document).error("is no snapshot of a server")
    return Document(document.name, comparable(document.data, ignore))


def load_version(version: Document) -> Contract:
    """Load a version as a contract.

    A server that lists nothing is an empty contract and no error, so that its tools count as
    removed.
    """
    data = version.data
    if "tools" in data and lists_nothing(data):
        metadata = {key: value for key, value in data.items() if not isinstance(value, list)}
        return Contract({}, Place(version), metadata, frozen=data, protocol=MCP)
    return contract_in(SourceFiles(version))


def read_server_history(archive: ServerArchive, *, is_contract: bool) -> tuple[Contract, History]:
    """Return the latest version, and what changed from each version to the next.

    `is_contract` says that the project has a contract of the same name, with its own history.
    """
    entries: list[HistoryEntry] = []
    latest = None
    for number, sighting in enumerate(archive.versions, 1):
        contract = load_version(read_version(archive, number))
        report = None
        if latest is not None:
            compared = compare(latest, contract, Policy())
            report = compared.to_dict()
            report["shares"] = compared.write_shares(report["findings"])
            address_consumers(report)
        title = f"Version {number}"
        if number == archive.accepted:
            title += " (accepted)"
        time = sighting.time.replace("T", " ").replace("Z", " UTC")
        entries.insert(0, HistoryEntry(title, time, None, report))
        latest = contract
    assert latest is not None
    name = f"{archive.name} (live)" if is_contract else archive.name
    return latest, History(name, None, entries)
