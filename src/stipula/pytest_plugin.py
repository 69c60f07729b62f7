"""Fixtures that check a live server against its snapshot, probe it, and start a mock.

pytest imports this in every run of every project, so the library loads only when it is used.
"""

import os
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

__all__ = ["assert_server_matches", "stipula_mock", "stipula_probe"]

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

        root = pytestconfig.rootpath
        update = pytestconfig.getoption(_UPDATE)
        try:
            fault = _find_mismatch(root / snapshot, tuple(ignore), server, root, update)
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

        root = pytestconfig.rootpath
        if isinstance(calls, str | os.PathLike):
            calls = [calls]
        replay = open_replay(_from_root(root, source), [root / name for name in calls])
        return running.enter_context(running_mock(replay, MockOptions(stateful)))

    with ExitStack() as running:
        yield start


@pytest.fixture(scope="session")
def stipula_probe(pytestconfig: pytest.Config) -> Callable[..., Any]:
    """`stipula_probe(app=…)` or `stipula_probe(url=…)` fails as `stipula test --probe` would.

    It takes the keys of a `server` table, in which `app` may also be the application itself. The
    options `contract`, `confirm`, `seed`, `cases`, `tags`, `exclude` and `baseline` are those of
    the command. Paths start at pytest's root folder. It gives the run.
    """

    def probe(
        *,
        contract: Any = None,
        confirm: bool = False,
        seed: int = 0,
        cases: Collection[str] = (),
        tags: Collection[str] = (),
        exclude: Collection[str] = (),
        baseline: str | os.PathLike[str] | None = None,
        **server: Any,
    ) -> Any:
        __tracebackhide__ = True
        from stipula.adapters import workbench
        from stipula.adapters.workbench.engine import new_request
        from stipula.connections.mcp.connecting import run_blocking
        from stipula.errors import StipulaError

        root = pytestconfig.rootpath
        request = new_request(acknowledgement="confirm=True" if confirm else None)
        try:
            earlier = workbench.load_run(root / baseline) if baseline else None
            target = _make_target(server, contract, root)
            run = run_blocking(
                workbench.run_probe(
                    target,
                    request,
                    seed=seed,
                    cases=cases,
                    tags=tags,
                    exclude=exclude,
                    warn=warnings.warn,
                )
            )
        except StipulaError as error:
            pytest.fail(str(error), pytrace=False)
        comparison = workbench.compare_runs(earlier, run) if earlier else None
        if workbench.has_failed(run, comparison):
            pytest.fail(workbench.render_run(run, "text", comparison), pytrace=False)
        return run

    return probe


def _from_root(root: Path, source: Any) -> Any:
    """Start a path at pytest's root folder. Parsed JSON stays as it is."""
    if isinstance(source, str | os.PathLike):
        return root / source
    return source


def _make_target(table: dict[str, Any], contract: Any, root: Path) -> Any:
    from stipula.adapters.workbench import ProbeTarget
    from stipula.connections.endpoints import endpoint_from_table

    headers = table.pop("headers", {})
    timeout = table.pop("timeout", None)
    server = table.get("app")
    if not callable(server):
        server = endpoint_from_table(table, root)
    file = str(contract) if isinstance(contract, str | os.PathLike) else ""
    return ProbeTarget(server, _from_root(root, contract), headers, timeout, contract_file=file)


def _find_mismatch(
    path: Path, ignore: tuple[str, ...], table: dict[str, Any], root: Path, update: bool
) -> str | None:
    """Describe how a server differs from its snapshot, or return None if it does not.

    With `update`, a JSON snapshot is rewritten instead.
    """
    from stipula.connections.endpoints import endpoint_from_table
    from stipula.connections.live import drift, keep_ignored
    from stipula.connections.mcp.snapshots import save_snapshot

    live = endpoint_from_table(table, root).snapshot(warnings.warn)
    differences = drift(path, live, ignore) if path.exists() else None
    if differences == []:
        return None
    if update and path.suffix.lower() != ".json":
        return f"{path} is not JSON, so no snapshot replaces it. Edit it by hand."
    if update:
        if differences:
            live = keep_ignored(path, live, ignore)
        save_snapshot(path, live)
        return None
    if differences is None:
        return f"There is no snapshot at {path}. Run pytest {_UPDATE} to write it."
    lines = [f"The server no longer matches {path}. They differ at:"]
    lines += [f"  {pointer}" for pointer in differences[:_DIFFERENCES_SHOWN]]
    if len(differences) > _DIFFERENCES_SHOWN:
        lines.append("  …")
    lines.append(_describe_consequences(path, live, ignore))
    lines.append(f"If that is intended, run pytest {_UPDATE}.")
    return "\n".join(lines)


def _describe_consequences(path: Path, live: dict[str, Any], ignore: tuple[str, ...]) -> str:
    from stipula.compare.entry import diff
    from stipula.connections.live import comparable
    from stipula.errors import StipulaError
    from stipula.render.formats import render

    try:
        report = diff(comparable(path, ignore), comparable(live, ignore))
    except StipulaError as error:
        return f"\nThe two cannot be compared further: {error}\n"
    return "\n" + render(report.to_dict(), "text", show_all=True)
