"""Examples run in a fresh interpreter, since forking pytest's own is unsafe once it has threads."""

import json
import socket
import subprocess
import sys

from apitest.corpus.docstrings import code_of, examples

DRIVER = """
import json, signal, sys
from apitest.corpus.confinement import run_confined
from apitest.corpus.docstrings import trace_examples
warnings = []
lines = list(trace_examples(json.loads(sys.argv[1]), warnings.append))
warnings.append(run_confined(lambda emit: signal.pause(), 0.1)[1])
print(json.dumps([lines, warnings]))
"""


def test_an_example_reaches_nothing_outside_and_takes_no_other_down(tmp_path):
    kept = tmp_path / "kept"
    kept.write_text("as it was")
    with socket.create_server(("127.0.0.1", 0)) as server:
        forbidden = [
            f"open({str(kept)!r}, 'w')",
            f"os.remove({str(kept)!r})",
            f"paddle.save(1, {str(tmp_path / 'saved')!r})",
            f"os.system('touch {tmp_path}/touched')",
            f"socket.create_connection({server.getsockname()})",
        ]
        sources = {call: f"import os, socket\n({call}, paddle.zeros([1]))" for call in forbidden} | {
            "crash": "import os\npaddle.ones([1])\nos.abort()",
            "state": "paddle.set_default_dtype('float64')\npaddle.set_device('gpu')\n1 / 0\npaddle.ones([2])",
            "last": "paddle.ones([3]).exp()",
        }
        done = subprocess.run(
            [sys.executable, "-c", DRIVER, json.dumps(sources)], capture_output=True, check=True
        )
    lines, warnings = json.loads(done.stdout)
    assert lines == [
        *(f"paddle.ones(list[{n},], )" for n in (1, 2, 3)),
        'paddle.Tensor.exp(Tensor([3],"float32",stop_gradient=True), )',
    ]
    assert warnings == ["the example of crash ended with SIGABRT", "ran for over 0.1 s"]
    assert list(tmp_path.iterdir()) == [kept] and kept.read_text() == "as it was"


def test_examples_are_the_prompted_lines_of_docstrings():
    assert (
        code_of("Text.\n  >>> for i in x:\n  ...     f(i)\n  Tensor(1)\n   >>> g()")
        == "for i in x:\n    f(i)\ng()"
    )
    found = examples()
    assert "nn.Conv2D(" in found["paddle.nn.Conv2D"]
    assert len(found) > 500 and not any("download" in code for code in found.values())
