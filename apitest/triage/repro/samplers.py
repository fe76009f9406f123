"""For each random API that has one, numpy's way to make the same draws. Triage reads this: no framework."""

from typing import NamedTuple

from apitest.config.objects import class_of


class Sampler(NamedTuple):
    """Source text. It may use `rng`, `shape`, and in braces the call's arguments."""

    draw: str
    """One result, or what `seen` makes of one."""
    seen: str = "{}"
    """What to compare, given Paddle's result as an array."""
    helper: str = ""
    from_least: bool = False
    """Whether the docs leave open where the values start."""


_DROPPED_ALONG = '''def kept(rng, x, p, axes):
    """Where a dropout leaves `x`. Its mask varies along `axes`, or along all."""
    axes = range(x.ndim) if axes is None else np.atleast_1d(axes)
    return (rng.random([size if axis in axes else 1 for axis, size in enumerate(x.shape)]) >= p) & (x != 0)'''
_CORRELATIONS = '''def correlation_factor(rng, dim, concentration):
    """The entries below the diagonal of one LKJ draw, made from its partial correlations."""
    rows, columns = np.tril_indices(dim, -1)
    beta = np.asarray(concentration)[..., None, None] + (dim - 2 - np.arange(dim)).clip(0) / 2
    partial = np.tril(2 * rng.beta(beta, beta, (*shape[:-1], dim, dim)) - 1, -1)
    left = np.cumprod(np.roll(1 - partial**2, 1, -1), -1)  # Of each row's squared length, before each entry.
    return (partial * np.sqrt(left))[..., rows, columns]'''


def _dropout(x: str, axes: str) -> Sampler:
    return Sampler(f"kept(rng, {{{x}}}, {{p}}, {axes})", "{} != 0", _DROPPED_ALONG)


_CHANNELS = '[0, {data_format}.index("C")]'
_FUNCTIONS = {
    "rand rand_like": Sampler("rng.random(shape)"),
    "uniform uniform_": Sampler("rng.uniform({min}, {max}, shape)"),
    "randn randn_like standard_normal": Sampler("rng.standard_normal(shape)"),
    "normal normal_": Sampler("rng.normal({mean}, {std}, shape)"),
    "log_normal log_normal_": Sampler("rng.lognormal({mean}, {std}, shape)"),
    "exponential_": Sampler("rng.exponential(1 / {lam}, shape)"),
    "cauchy_": Sampler("{loc} + {scale} * rng.standard_cauchy(shape)"),
    "geometric_": Sampler("rng.geometric({probs}, shape)", from_least=True),
    "bernoulli": Sampler("rng.random(shape) < ({x} if {p} is None else {p})"),
    "bernoulli_": Sampler("rng.random(shape) < {p}"),
    "poisson": Sampler("rng.poisson({x}, shape)"),
    "binomial": Sampler('rng.binomial({count}.astype("int64"), {prob}, shape)'),
    "standard_gamma": Sampler("rng.standard_gamma({x}, shape)"),
    "randint randint_like": Sampler("rng.integers({low}, {high}, shape)"),
    "randperm": Sampler("rng.permutation(shape[0])"),
    "nn.functional.dropout": _dropout("x", "{axis}"),
    "nn.functional.dropout1d": _dropout("input", "range(len(shape) - 1)"),
    "nn.functional.dropout2d nn.functional.dropout3d": _dropout("x", _CHANNELS),
}
_CLASSES = {
    "nn.Dropout": _dropout("input", "{axis}"),
    "nn.Dropout2D nn.Dropout3D": _dropout("input", _CHANNELS),
    "distribution.Normal": Sampler("rng.normal({loc}, {scale}, shape)"),
    "distribution.LogNormal": Sampler("rng.lognormal({loc}, {scale}, shape)"),
    "distribution.Cauchy": Sampler("{loc} + {scale} * rng.standard_cauchy(shape)"),
    "distribution.Laplace": Sampler("rng.laplace({loc}, {scale}, shape)"),
    "distribution.Gumbel": Sampler("rng.gumbel({loc}, {scale}, shape)"),
    "distribution.StudentT": Sampler("{loc} + {scale} * rng.standard_t({df}, shape)"),
    "distribution.Uniform": Sampler("rng.uniform({low}, {high}, shape)"),
    "distribution.Exponential": Sampler("rng.exponential(1 / {rate}, shape)"),
    "distribution.Gamma": Sampler("rng.gamma({concentration}, 1 / {rate}, shape)"),
    "distribution.Chi2": Sampler("rng.chisquare({df}, shape)"),
    "distribution.Beta": Sampler("rng.beta({alpha}, {beta}, shape)"),
    "distribution.Poisson": Sampler("rng.poisson({rate}, shape)"),
    "distribution.Geometric": Sampler("rng.geometric({probs}, shape) - 1"),
    "distribution.Binomial": Sampler('rng.binomial(np.asarray({total_count}, "int64"), {probs}, shape)'),
    "distribution.LKJCholesky": Sampler(
        "correlation_factor(rng, {dim}, {concentration})",
        "{}[(..., *np.tril_indices({dim}, -1))]",
        _CORRELATIONS,
    ),
}
_BY_FUNCTION, _BY_CLASS = (
    {name: sampler for names, sampler in table.items() for name in names.split()}
    for table in (_FUNCTIONS, _CLASSES)
)


def sampler_of(api: str) -> Sampler | None:
    if owner := class_of(api):
        draws = api.endswith((".sample", ".rsample", ".__call__"))
        return _BY_CLASS.get(owner.removeprefix("paddle.")) if draws else None
    return _BY_FUNCTION.get(api.removeprefix("paddle.").removeprefix("Tensor."))
