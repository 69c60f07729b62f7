"""How large a step one version is from another."""

from packaging.version import Version


def is_enough(old: str, new: str, bump: str) -> bool:
    """Whether going from `old` to `new` announces a change of the size `bump`."""
    before, after = Version(old), Version(new)
    if after <= before:
        return False
    if before.is_prerelease:  # it promised nothing yet
        return True
    return Version(after.base_version) >= Version(next_version(old, bump))


def next_version(old: str, bump: str) -> str:
    """The smallest version that is enough. Below 1.0, a minor step announces a break."""
    version = Version(old)
    if version.is_prerelease:
        return version.base_version
    if bump == "major" and version.major > 0:
        return f"{version.major + 1}.0.0"
    if bump in ("major", "minor"):
        return f"{version.major}.{version.minor + 1}.0"
    return f"{version.major}.{version.minor}.{version.micro + 1}"
