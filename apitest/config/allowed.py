"""Which names a config line may call: tensor APIs, and nothing that reaches outside its arguments."""

from functools import cache
from pathlib import Path

OPS = "paddle._C_ops"
NAMESPACES = frozenset(
    {"apitest.kernels", "paddle"}
    | {
        f"paddle.{name}"
        for name in """
        Tensor _C_ops audio.functional autograd compat compat.nn.functional fft geometric incubate
        incubate.nn.functional linalg metric nn.functional nn.functional.flash_attention nn.quant nn.utils
        signal sparse sparse.nn.functional special tensor vision.ops
        """.split()
    }
)
_FORMS_OF_AN_OP = ("", "_", "_grad", "_grad_", "__grad", "__grad_")


@cache
def listed_apis() -> frozenset[str]:
    """The full names in allowed_names.txt."""
    names, namespace = set[str](), ""
    for line in Path(__file__).with_name("allowed_names.txt").read_text().splitlines():
        for word in line.partition("#")[0].split():
            if word.endswith(":"):
                namespace = word.removesuffix(":")
            elif namespace == OPS:
                names.update(f"{OPS}.{word}{form}" for form in _FORMS_OF_AN_OP)
            elif namespace == "paddle":
                names.update((f"paddle.{word}", f"paddle.tensor.{word}"))
            else:
                names.add(f"{namespace}.{word}")
    return frozenset(names)


def refusal(api: str) -> str | None:
    """Why a line may not call `api`, as far as its name tells.

    The catalog, which sees the installed Paddle, also admits declared names and newer tensor APIs.
    """
    namespace = api.rpartition(".")[0]
    if namespace not in NAMESPACES:
        return f"{api} is outside the namespaces of tensor APIs (paddle, paddle.Tensor, paddle.linalg, ...)"
    if api in listed_apis() or namespace == "apitest.kernels":
        return None
    return f"{api} is not among the tensor APIs that a config line may call"
