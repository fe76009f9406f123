"""Find packages that have written the same files, and say how to repair them. Imports no framework.

`nvidia-cudnn-cu12` and `nvidia-cudnn-cu13` have different names, so pip lets one overwrite the other.
"""

import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import metadata
from itertools import combinations
from pathlib import Path

from apitest.core.builds import INSTALL_CPU_TORCH
from apitest.core.text import plural

_PADDLE, _NVIDIA = "paddlepaddle", "nvidia-"


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    files: frozenset[Path]
    requires: frozenset[str]

    @property
    def pinned(self) -> str:
        return f"{self.name}=={self.version}"


@dataclass(frozen=True)
class Clash:
    packages: tuple[Package, Package]
    files: list[Path]

    def __str__(self) -> str:
        first, second = self.packages
        return (
            f"{first.name} {first.version} and {second.name} {second.version} "
            f"share {plural(len(self.files), 'file')}, such as {self.files[0]}"
        )


def clash_report(distributions: Iterable[metadata.Distribution]) -> list[str]:
    """Lines to print. There are none if nothing has been overwritten."""
    packages = _packages_of(distributions)
    clashes = [
        Clash((first, second), sorted(shared))
        for first, second in combinations(packages, 2)
        if first.name != second.name and (shared := first.files & second.files)
    ]
    if not clashes:
        return []
    clashing = [package for package in packages if any(package in clash.packages for clash in clashes)]
    libraries = [package for package in clashing if package.name.startswith(_NVIDIA)]
    paddles = [package for package in clashing if package.name.startswith(_PADDLE)]
    lines = ["These packages have overwritten each other's files:", *(f"  {clash}" for clash in clashes)]
    if paddles:
        lines += ["Remove every Paddle, and then install the one build that you want:", _uninstall(paddles)]
    if libraries:
        lines += _repair_of_libraries(libraries, packages)
    return lines


def _repair_of_libraries(clashing: list[Package], installed: list[Package]) -> list[str]:
    """Uninstalling a package deletes the shared files too, so the one that stays is installed again."""
    required = {name for each in installed if each.name.startswith(_PADDLE) for name in each.requires}
    kept = [package for package in clashing if package.name in required]
    if not kept:
        return [
            "Remove them all, and then install again those for the CUDA version that your Paddle uses:",
            _uninstall(clashing),
        ]
    removed = [package for package in clashing if package not in kept]
    # A torch that was built for the other CUDA version cannot be imported without them.
    torches = [
        each for each in installed if each.name == "torch" and any(p.name in each.requires for p in removed)
    ]
    pins = shlex.join(package.pinned for package in kept)
    lines = ["To give Paddle its own libraries back:"]
    if removed:
        lines.append(_uninstall(removed + torches))
    lines.append(f"  pip install --force-reinstall --no-deps {pins}")
    if torches:
        lines.append(f"  {INSTALL_CPU_TORCH}")
    return lines


def _uninstall(packages: list[Package]) -> str:
    return f"  pip uninstall --yes {shlex.join(package.name for package in packages)}"


def _packages_of(distributions: Iterable[metadata.Distribution]) -> list[Package]:
    """Paddle, torch and NVIDIA's libraries."""
    found = set()
    for each in distributions:
        name = _name_in(each.name or "")
        if name == "torch" or name.startswith((_PADDLE, _NVIDIA)):
            found.add(
                Package(name, each.version, _files_of(each), frozenset(map(_name_in, each.requires or ())))
            )
    return sorted(found, key=lambda package: package.pinned)


def _files_of(distribution: metadata.Distribution) -> frozenset[Path]:
    """NVIDIA's packages all have the same empty `nvidia/__init__.py`, which does no harm."""
    files = (file for file in distribution.files or () if not file.name.startswith("__init__."))
    return frozenset(Path(file.locate()) for file in files)


def _name_in(requirement: str) -> str:
    """In the spelling by which pip compares names."""
    name = re.split(r"[^\w.-]", requirement, maxsplit=1)[0]
    return re.sub(r"[-_.]+", "-", name).lower()
