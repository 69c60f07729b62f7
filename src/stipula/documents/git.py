"""Files as a git revision holds them. The work tree is never touched."""

import os
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from stipula.documents.files import absolute, check_size, display_name, is_skipped
from stipula.errors import InputError, Location, StipulaError
from stipula.stack import cached_property

_SUBMODULE_MODE = b"160000"


class _GitObject(NamedTuple):
    kind: str
    """This is `blob` for a file, `tree` for a folder, or `missing`."""
    identifier: str = ""
    size: int = 0


def _git(folder: Path, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(["git", *arguments], cwd=folder, input=stdin, capture_output=True)
    except FileNotFoundError as error:
        raise StipulaError("git is not on PATH, and reading a revision needs it") from error


def _answer(folder: Path, *arguments: str) -> str | None:
    """Run git and return what it prints, or None if it fails."""
    result = _git(folder, *arguments)
    if result.returncode:
        return None
    return os.fsdecode(result.stdout).strip()


def _commit(top: Path, reference: str) -> str | None:
    return _answer(top, "rev-parse", "--verify", "--end-of-options", reference + "^{commit}")


def _how_to_fetch(top: Path, reference: str) -> str:
    branch = reference.removeprefix("origin/")
    if _answer(top, "rev-parse", "--is-shallow-repository") != "true":
        return f"Check the name, or run: git fetch origin {branch}:refs/remotes/origin/{branch}"
    return (
        "This clone is shallow. Run: "
        "git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*' "
        "(on GitHub Actions, give actions/checkout `fetch-depth: 0`)"
    )


def ignored_by_git(folder: Path, paths: Iterable[Path]) -> set[Path]:
    """Find those of `paths` that git ignores. Without git or a repository, there are none."""
    if shutil.which("git") is None:
        return set()
    asked = b"".join(os.fsencode(os.path.relpath(path, folder)) + b"\0" for path in paths)
    answer = _git(folder, "check-ignore", "-z", "--stdin", stdin=asked).stdout
    return {folder / os.fsdecode(name) for name in answer.split(b"\0") if name}


class GitRevision:
    """One commit, read through the paths of the work tree at `top`."""

    def __init__(self, top: Path, commit: str) -> None:
        self.top = top
        self.commit = commit

    @classmethod
    def merge_base(cls, folder: Path, reference: str) -> "GitRevision":
        """Find the commit at which the repository around `folder` parted from `reference`."""
        found = _git(folder, "rev-parse", "--show-cdup")
        if found.returncode:
            raise StipulaError(f"cannot read {reference}: {os.fsdecode(found.stderr).strip()}")
        top = absolute(folder / os.fsdecode(found.stdout).strip())
        # A CI checkout has other branches only under their remote's name.
        commit = _commit(top, reference) or _commit(top, f"origin/{reference}")
        if commit is None:
            raise StipulaError(f"git has no revision {reference}. {_how_to_fetch(top, reference)}")
        base = _answer(top, "merge-base", commit, "HEAD")
        if base is None:
            raise StipulaError(
                f"HEAD has no merge base with {reference}. {_how_to_fetch(top, reference)}"
            )
        return cls(top, base)

    def read_bytes(self, path: Path) -> bytes:
        kind, identifier, size = self._look_up(path)
        if kind != "blob":
            raise InputError(Location(self.name(path)), "is no file at that revision")
        check_size(size, self.name(path))
        return self._read("cat-file", "blob", identifier)

    def is_file(self, path: Path) -> bool:
        return self._look_up(path).kind == "blob"

    def is_dir(self, path: Path) -> bool:
        return self._look_up(path).kind == "tree"

    def walk(self, folder: Path) -> list[Path]:
        kind, identifier, _ = self._look_up(folder)
        if kind != "tree":
            return []
        listing = self._read("ls-tree", "-r", "-z", "--name-only", identifier)
        names = sorted(os.fsdecode(name) for name in listing.split(b"\0") if name)
        return [folder / name for name in names if not is_skipped(name.split("/"))]

    def real(self, path: Path) -> Path:
        return absolute(path)  # git follows no link out of the repository

    def name(self, path: Path) -> str:
        return f"{self.commit[:7]}:{display_name(path)}"

    def _read(self, *arguments: str, stdin: bytes = b"") -> bytes:
        result = _git(self.top, *arguments, stdin=stdin)
        if result.returncode:
            raise StipulaError(f"git {arguments[0]} failed: {os.fsdecode(result.stderr).strip()}")
        return result.stdout

    @cached_property
    def _submodules(self) -> list[Path]:
        entries = self._read("ls-tree", "-r", "-d", "-z", self.commit).split(b"\0")
        links = (
            entry.partition(b"\t")[2] for entry in entries if entry.startswith(_SUBMODULE_MODE)
        )
        return [self.top / os.fsdecode(link) for link in links]

    def _look_up(self, path: Path) -> _GitObject:
        full = absolute(path)
        # Calling these missing would let their contract pass as a new one.
        if not full.is_relative_to(self.top) or any(map(full.is_relative_to, self._submodules)):
            raise InputError(
                Location(display_name(path)),
                "lies in a submodule or outside the repository, so git has no old version of it; "
                "check against a release instead",
            )
        relative = "/".join(full.relative_to(self.top).parts)
        request = f"{self.commit}:{relative}\n"
        answer = self._read(
            "cat-file", "--batch-check", "--follow-symlinks", stdin=os.fsencode(request)
        )
        match os.fsdecode(answer).split():
            case [identifier, "blob" | "tree" as kind, size] if size.isdigit():
                return _GitObject(kind, identifier, int(size))
        return _GitObject("missing")
