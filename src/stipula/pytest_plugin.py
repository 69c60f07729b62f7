"""pytest fixtures: one checks a live server against its snapshot, and one starts a mock.

pytest imports this in every run of every project, so the library loads only when it is used.
"""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

__all__ = ["assert_server_matches", "stipula_mock"]

_UPDATE = "--stipula-update"
_DIFFERENCES_SHOWN = 20


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("stipula").addoption(
        _UPDATE, action="store_true", help="rewrite snapshots that do not match their servers"
    )


@pytest.fixture(scope="session")
def assert_server_matches(pytestconfig: pytest.Config) -> Callable[..., None]:
    """`assert_server_matches(snapshot, ignore=(), **server)` fails if the server has drifted.

    `server` is the configuration's `server` table: `command=[…]`, `url=…` or `app=…`, and so on.
    Paths start at pytest's root folder.
    """

    def check(
        snapshot: str | os.PathLike[str], *, ignore: Iterable[str] = (), **server: Any
    ) -> None:
        __tracebackhide__ = True
        from stipula.errors import StipulaError

        root, update = pytestconfig.rootpath, pytestconfig.getoption(_UPDATE)
        try:
            fault = _mismatch(root / snapshot, tuple(ignore), server, root, update)
        except StipulaError as error:
            fault = str(error)
        if fault:
            pytest.fail(fault, pytrace=False)

    return check


@pytest.fixture(scope="session")
def stipula_mock(pytestconfig: pytest.Config) -> Iterator[Callable[..., str]]:
    """`stipula_mock(source, calls=())` serves a contract until the session ends, and gives its URL.

    `source` is a path or parsed JSON, and `calls` are recordings to answer from. Paths start at
    pytest's root folder. With `stateful=True`, the mock keeps what its clients create.
    """

    def start(source: Any, *, calls: Any = (), stateful: bool = False) -> str:
        from stipula.calls.mock.replay import open_replay
        from stipula.calls.mock.serving import MockOptions, running_mock

        root, is_path = pytestconfig.rootpath, isinstance(source, str | os.PathLike)
        names = [calls] if isinstance(calls, str | os.PathLike) else calls
        replay = open_replay(root / source if is_path else source, [root / name for name in names])
        return running.enter_context(running_mock(replay, MockOptions(stateful)))

    with ExitStack() as running:
        yield start


def _mismatch(
    path: Path, ignore: tuple[str, ...], table: dict[str, Any], root: Path, update: bool
) -> str | None:
    from stipula.connections.endpoints import endpoint_from_table
    from stipula.connections.live import drift, keeping_ignored
    from stipula.connections.mcp.snapshots import save_snapshot

    live = endpoint_from_table(table, root).snapshot(warnings.warn)
    differences = drift(path, live, ignore) if path.exists() else None
    if differences == []:
        return None
    if update and path.suffix.lower() != ".json":
        return f"{path} is not JSON, so no snapshot replaces it. Edit it by hand."
    if update:
        save_snapshot(path, keeping_ignored(path, live, ignore) if differences else live)
        return None
    if differences is None:
        return f"There is no snapshot at {path}. Run pytest {_UPDATE} to write it."
    return "\n".join(
        [
            f"The server no longer matches {path}. They differ at:",
            *(f"  {pointer}" for pointer in differences[:_DIFFERENCES_SHOWN]),
            *(["  …"] if differences[_DIFFERENCES_SHOWN:] else []),
            _consequences(path, live, ignore),
            f"If that is intended, run pytest {_UPDATE}.",
        ]
    )


def _consequences(path: Path, live: dict[str, Any], ignore: tuple[str, ...]) -> str:
    from stipula.compare.entry import diff
    from stipula.connections.live import comparable
    from stipula.errors import StipulaError
    from stipula.render.formats import render

    try:
        report = diff(comparable(path, ignore), comparable(live, ignore))
    except StipulaError as error:
        return f"\nThe two cannot be compared further: {error}\n"
    return "\n" + render(report.to_dict(), "text", show_all=True)
