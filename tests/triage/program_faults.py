"""Plants faults of 0.1%, and a crash, that programs run into. For --plugin, or before a reproducer."""

import os
from functools import wraps

import paddle


def plant(name, scale, gradient_scale=lambda x: 1.0):
    real = getattr(paddle, name)

    @paddle.jit.not_to_static
    @wraps(real)
    def faulty(x, name=None):
        out = real(x)
        if (factor := gradient_scale(x)) != 1.0:
            out = out + (out - out.detach()) * (factor - 1.0)
        return out if scale(x) == 1.0 else out * scale(x)

    setattr(paddle, name, faulty)


def in_a_graph(x):
    return 1.0 if paddle.in_dynamic_mode() else 1.001


def after_a_transpose(x):
    """As a fusion would be."""
    is_fused = not paddle.in_dynamic_mode() and x.get_defining_op().name() == "pd_op.transpose"
    return 1.001 if is_fused else 1.0


def with_an_unknown_size(x):
    return 1.001 if -1 in x.shape else 1.0


def crash_on_large_values(x):
    return os.abort() if paddle.in_dynamic_mode() and float(x.max()) > 100 else 1.0


plant("sinh", lambda x: 1.001)
plant("asinh", lambda x: 1.0, lambda x: 1.001)
plant("atan", in_a_graph)
plant("erf", lambda x: 1.0, in_a_graph)
plant("cosh", after_a_transpose)
plant("expm1", with_an_unknown_size)
plant("sign", crash_on_large_values)
