"""Programs that run into the faults of program_faults.py."""

from pathlib import Path

FAULTS = str(Path(__file__).with_name("program_faults.py"))
CRASH = (
    'x = Tensor([3, 4],"float32"); a = paddle.exp(x); p = paddle.split(a, 2, 1); b = p[0] + 200.0; '
    "c = paddle.sign(b); return c * p[1]"
)


def ten_calls(sixth):
    return (
        'x = Tensor([6, 8],"float32"); w = Tensor([8, 5],"float32"); a = x @ w; b = paddle.tanh(a); '
        f"c = b * 2.0; m = c - b; d = m.transpose([1, 0]); e = paddle.{sixth}(d); f = paddle.sin(e); "
        "g = 3.0 - f; h = g * g; return h.sum(-1), b"
    )
