"""Measures how large a step one version is from another."""

from packaging.version import Version


def is_enough(old: str, new: str, bump: str) -> bool:
    """Tell whether going from `old` to `new` announces a change of the size `bump`."""
    after = Version(new)
    if after <= Version(old):
        return False
    return Version(after.base_version) >= Version(next_version(old, bump))


def next_version(old: str, bump: str) -> str:
    """Return the smallest version that is enough. Below 1.0, a minor step announces a break."""
    version = Version(old)
    if bump == "major" and version.major > 0:
        following = f"{version.major + 1}.0.0"
        is_such_a_step = version.minor == 0 and version.micro == 0
    elif bump in ("major", "minor"):
        following = f"{version.major}.{version.minor + 1}.0"
        is_such_a_step = version.micro == 0
    else:
        following = f"{version.major}.{version.minor}.{version.micro + 1}"
        is_such_a_step = True
    # 2.0.0-rc.1 may still change in any way, but 1.2.4-rc.1 stands for a patch.
    if version.is_prerelease and is_such_a_step:
        return version.base_version
    return following
