"""The versions of the software that shapes a study's numbers."""

import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata

import mcstudy

_ALWAYS = ("numpy", "scipy", "numba")


def versions(packages: Iterable[str]) -> dict[str, str]:
    """For these imported packages and our own numerical ones, by distribution name."""
    found = {"python": "{}.{}".format(*sys.version_info), "mcstudy": mcstudy.__version__}
    for package in sorted({*_ALWAYS, *packages} - {"mcstudy", *sys.stdlib_module_names}):
        try:
            found[package] = metadata.version(package)
        except metadata.PackageNotFoundError:
            found |= {name: metadata.version(name) for name in _distributions().get(package, ())}
    return found


@cache
def _distributions() -> dict[str, list[str]]:
    return dict(metadata.packages_distributions())  # slow, so only for names such as sklearn
