"""Binds a process in a container from what /proc shows, whichever runtime started it."""

import hashlib
import json
import os
from dataclasses import astuple
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from stipula.adapters.perf.target import Target
from stipula_models.perf.definitions import (
    ContainerCollectionCgroupBinding,
    ContainerCollectionNamespaceBinding,
    ContainerCollectionTargetBinding,
)

METHOD = "stipula/procfs/1"


class Mount(NamedTuple):
    root: str
    point: str
    kind: str
    source: str


def is_contained(target: Target) -> bool:
    """Tell whether the process is in a PID namespace below ours."""
    return len(target.read_status("NSpid")) > 1


def bind(target: Target, allow_other_uids: bool) -> ContainerCollectionTargetBinding:
    """Describe the container of a process, so that a plan holds only for that very one.

    Raise OSError where /proc hides the facts, or no cgroup v2 holds the process.
    """
    identity = target.read_identity()
    uid = target.read_uid()
    namespace = _read_namespaces(target)
    cgroup = _read_cgroup(target)
    container = _digest(identity.boot_id, namespace.pid_namespace_inode)
    fingerprint = _digest(container, *astuple(identity))
    mapping = _tell_uid_mapping(uid, namespace)
    facts = {
        "target_id": f"container-target-{fingerprint[:20]}",
        "target_kind": "existing_container",
        "container_identity_sha256": container,
        "image_identity_sha256": _hash_root(target),
        "identity_fingerprint": fingerprint,
        "container_pid": int(target.read_status("NSpid")[-1]),
        "host_pid": target.pid,
        "host_uid": uid,
        "host_start_time_ticks": identity.start_ticks,
        "executable_name": _read_executable_name(target),
        "namespace": namespace.model_dump(mode="json"),
        "cgroup": cgroup.model_dump(mode="json"),
        "uid_mapping": mapping,
        "rootful_risk_authorized": mapping == "rootful_cross_uid" and allow_other_uids,
        "adapter_recipe_id": "local-docker-read-v1",
        "adapter_sha256": _digest(METHOD),
    }
    target.require_running()  # If it still runs, all these facts were its own.
    return ContainerCollectionTargetBinding.model_validate(
        {**facts, "target_content_sha256": _digest(facts)}
    )


def _digest(*facts: object) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()


def _read_namespaces(target: Target) -> ContainerCollectionNamespaceBinding:
    return ContainerCollectionNamespaceBinding(
        pid_namespace_inode=target.path("ns/pid").stat().st_ino,
        user_namespace_inode=target.path("ns/user").stat().st_ino,
        mount_namespace_inode=target.path("ns/mnt").stat().st_ino,
        cgroup_namespace_inode=target.path("ns/cgroup").stat().st_ino,
    )


def _tell_uid_mapping(uid: int, namespace: ContainerCollectionNamespaceBinding) -> str:
    if uid != os.geteuid():
        return "rootful_cross_uid"
    if namespace.user_namespace_inode == Path("/proc/self/ns/user").stat().st_ino:
        return "rootful_same_uid"
    return "rootless_same_uid"


def _read_executable_name(target: Target) -> str:
    name = target.path("exe").readlink().name.removesuffix(" (deleted)")
    return os.fsencode(name).decode(errors="replace")


def _parse_mounts(mountinfo: str) -> list[Mount]:
    mounts = []
    for line in filter(None, mountinfo.split("\n")):
        place, _, filesystem = line.partition(" - ")
        root, point = place.split(" ")[3:5]
        kind, _, source = filesystem.partition(" ")
        mounts.append(Mount(root, point, kind, source))
    return mounts


def _hash_root(target: Target) -> str:
    """Hash the root mount, whose options name the image's layers if it is an overlay."""
    mounts = _parse_mounts(target.read("mountinfo"))
    roots = [mount for mount in mounts if mount.point == "/"]
    return _digest(*roots)


def _read_cgroup(target: Target) -> ContainerCollectionCgroupBinding:
    # A hybrid host lists version 1 hierarchies too, and mounts version 2 at another place.
    lines = target.read("cgroup").split("\n")
    groups = [PurePosixPath(line.removeprefix("0::")) for line in lines if line.startswith("0::")]
    our_mounts = _parse_mounts(os.fsdecode(Path("/proc/self/mountinfo").read_bytes()))
    for group in groups:
        for mount in our_mounts:
            if mount.kind == "cgroup2" and group.is_relative_to(mount.root):
                inode = Path(mount.point, group.relative_to(mount.root)).stat().st_ino
                digest = _digest(str(group), inode)
                return ContainerCollectionCgroupBinding(inode=inode, identity_sha256=digest)
    raise FileNotFoundError("no mounted cgroup v2 hierarchy holds it")
