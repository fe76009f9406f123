"""How far rounding alone can move a number. The comparator and the references share these bounds."""


def rounding(eps: float) -> float:
    """The relative difference that needs no explaining, in a type with that machine epsilon."""
    if eps > 1e-4:
        # Half-precision kernels compute in float32 and round once or twice.
        return 2 * eps
    # No wider type can arbitrate float64, so its bound has to cover the reference's error too.
    return eps * (32 if eps > 1e-10 else 4096)


def backward_error(eps: float, size: int, is_projected: bool = False) -> float:
    """Of a stable factorisation, relative to the norm. The errors of `size` steps add up like a random walk.

    `is_projected` is for one that starts from a random projection, whose condition number multiplies them.
    """
    return (32 + 4 * size**0.5) * eps * (256 if is_projected else 1)
