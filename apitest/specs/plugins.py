"""Load a `--plugin` file."""

import contextlib
import importlib.util
import sys
import zlib
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType

from apitest.core.errors import UsageError


class _UncachedLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        # Cached bytecode would miss an edit made within the same second.
        return self.source_to_code(self.get_data(self.path), self.path)


def load_plugin(plugin: str) -> None:
    """Runs the file as a real module, since `torch.compile` imports a function's module by its name."""
    path = Path(plugin).resolve()
    if not path.is_file():
        raise UsageError(f"plugin {plugin}: no such file")
    # As for a script, the files beside it can be imported, now or when one of its functions runs.
    if str(path.parent) not in sys.path:
        sys.path.insert(0, str(path.parent))
    importlib.invalidate_caches()
    loader = _UncachedLoader(_module_name(path), str(path))
    spec = importlib.util.spec_from_loader(loader.name, loader)
    assert spec
    module = sys.modules[loader.name] = importlib.util.module_from_spec(spec)
    try:
        loader.exec_module(module)
    except Exception as error:
        del sys.modules[loader.name]
        raise UsageError(f"plugin {plugin}: {type(error).__name__}: {error}") from error


def _module_name(path: Path) -> str:
    """The file's own name, unless that means another module."""
    with contextlib.suppress(ValueError):  # A loaded module, such as __main__, may have no spec.
        found = importlib.util.find_spec(path.stem) if path.stem.isidentifier() else None
        if found and found.origin == str(path):
            return path.stem
    return f"apitest_plugin_{zlib.crc32(bytes(path)):08x}"
