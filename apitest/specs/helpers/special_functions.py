"""Special functions that torch lacks."""

from apitest.specs.toolkit import Tensor, special, torch


def by_scipy(name: str, *tensors: Tensor) -> Tensor:
    """A function of `scipy.special`, in float64 and with no gradient."""
    return torch.as_tensor(getattr(special, name)(*[t.double().numpy(force=True) for t in tensors]))


def binomial_cdf(k: Tensor, n: Tensor, p: Tensor) -> Tensor:
    return torch.where(k < 0, 0, torch.where(k >= n, 1, by_scipy("betainc", n - k, k + 1, 1 - p)))
