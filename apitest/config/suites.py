"""The config sets and the lists of known failures that ship with apitest."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the directory inside the package, and a checkout beside it.
_IN_A_WHEEL = _PACKAGE / "api_configs"
DIRECTORY = _IN_A_WHEEL if _IN_A_WHEEL.is_dir() else _PACKAGE.parent / "api_configs"


def suites() -> dict[str, list[Path]]:
    """Each file is a suite, named by its path without `.txt`, and so is each directory of them."""
    found: dict[str, list[Path]] = {}
    for file in sorted(DIRECTORY.rglob("*.txt")):
        name = file.relative_to(DIRECTORY).with_suffix("")
        for holder in (*name.parents[:-1], name):
            found.setdefault(holder.as_posix(), []).append(file)
    return found


def files_of_suites(*names: str) -> list[str]:
    shipped = suites()
    return [str(file) for name in names for file in shipped[name]]


def known_lists() -> dict[str, Path]:
    return {file.stem: file for file in sorted((DIRECTORY / "known").glob("*.yaml"))}


def known_path(name: str) -> str:
    """The shipped list of that name, unless a file has the name."""
    return name if Path(name).is_file() else str(known_lists().get(name, name))
