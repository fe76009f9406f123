"""Complex numbers to and from their parts."""

from apitest.inputs.domains import positive
from apitest.specs.toolkit import Tensor, api, torch


@api("real", exact=True)
def real(x: Tensor) -> Tensor:
    return x.real.clone()


@api("imag", exact=True)
def imag(x: Tensor) -> Tensor:
    return x.imag.clone()


@api("conj", exact=True)
def conj(x: Tensor) -> Tensor:
    return x.conj().clone()


@api("angle")
def angle(x: Tensor) -> Tensor:
    return x.angle()


@api("complex", exact=True)
def from_parts(real: Tensor, imag: Tensor) -> Tensor:
    return torch.complex(real, imag)


@api("polar", abs=positive)
def polar(abs: Tensor, angle: Tensor) -> Tensor:
    # torch.polar's gradient is wrong for a negative magnitude, and zero for a zero one.
    return torch.complex(abs * angle.cos(), abs * angle.sin())


@api("as_complex", "view_as_complex", exact=True)
def as_complex(x: Tensor) -> Tensor:
    return torch.complex(*x.unbind(-1))


@api("as_real", "view_as_real", exact=True)
def as_real(x: Tensor) -> Tensor:
    return torch.stack((x.real, x.imag), -1)
