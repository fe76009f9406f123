import json
import sys

import pytest

from apitest.core.errors import UsageError
from apitest.specs.plugins import load_plugin


@pytest.fixture(autouse=True)
def own_imports(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


def test_a_plugin_is_a_module_and_can_import_the_files_beside_it(tmp_path):
    (tmp_path / "beside_it.py").write_text("VALUE = 7")
    (tmp_path / "my_plugin.py").write_text("def late():\n    import beside_it\n    return beside_it.VALUE")
    load_plugin(str(tmp_path / "my_plugin.py"))
    assert sys.modules["my_plugin"].late() == 7


@pytest.mark.parametrize("name", ["json.py", "__main__.py", "my-plugin.v2.py", "plugin.txt"])
def test_a_plugin_of_any_name_runs_and_replaces_no_module(name, tmp_path, capsys):
    main = sys.modules["__main__"]
    (tmp_path / name).write_text("import sys\nprint(sys.modules[__name__].__file__)")
    load_plugin(str(tmp_path / name))
    assert capsys.readouterr().out.strip() == str(tmp_path / name)
    assert (sys.modules["json"], sys.modules["__main__"]) == (json, main)


def test_a_plugin_that_fails_is_named_and_can_be_corrected(tmp_path):
    plugin = tmp_path / "edited.py"
    plugin.write_text("x = 1 / 0")
    with pytest.raises(UsageError, match="edited.py: ZeroDivisionError"):
        load_plugin(str(plugin))
    plugin.write_text("x = 1 / 2")
    load_plugin(str(plugin))
    assert sys.modules["edited"].x == 0.5
