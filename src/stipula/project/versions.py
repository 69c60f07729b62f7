"""How large a step one version is from another."""

from packaging.version import Version


def is_enough(old: str, new: str, bump: str) -> bool:
    """Whether going from `old` to `new` announces a change of the size `bump`."""
    after = Version(new)
    return after > Version(old) and Version(after.base_version) >= Version(next_version(old, bump))


def next_version(old: str, bump: str) -> str:
    """The smallest version that is enough. Below 1.0, a minor step announces a break."""
    version = Version(old)
    major, minor, micro = version.major, version.minor, version.micro
    if bump == "major" and major > 0:
        following, is_announced = f"{major + 1}.0.0", minor == micro == 0
    elif bump in ("major", "minor"):
        following, is_announced = f"{major}.{minor + 1}.0", micro == 0
    else:
        following, is_announced = f"{major}.{minor}.{micro + 1}", True
    # 2.0.0-rc.1 may still change in any way, but 1.2.4-rc.1 stands for a patch.
    return version.base_version if version.is_prerelease and is_announced else following
