"""Subtle faults planted in Paddle's distributions are caught, and the references agree with scipy."""

import math
from functools import cache, wraps

import numpy as np
import paddle
import pytest
import torch
from paddle import distribution as theirs
from scipy import stats

from apitest.config.files import Line
from apitest.modes.checker import Checker
from apitest.settings import Settings
from apitest.specs.distribution import continuous, discrete, multivariate, transforms
from apitest.specs.toolkit import Violation

pytestmark = pytest.mark.filterwarnings("ignore")
T, ROWS = 'Tensor([6],"float32")', 'Tensor([2, 4],"float32")'


@cache
def checker():
    return Checker(Settings("accuracy"))


def check(config):
    return checker().check(Line(config.replace("@", "paddle.distribution."), "test", 1))


def rate_as_scale(self, shape=(), *, real):
    return real(theirs.Exponential(1 / self.rate), shape)


def shared_noise(self, shape=(), *, real):
    return self.loc + self.scale * paddle.randn([*shape, 1])


def counts_the_success(self, shape=(), *, real):
    return real(self, shape) + 1


def first_batch_for_all(self, shape=(), *, real):
    return real(theirs.Dirichlet(self.concentration[:1].expand_as(self.concentration)), shape)


def without_correlation(self, shape=(), *, real):
    return self.loc + self.variance.sqrt() * paddle.randn([*shape, *self.loc.shape])


def one_more_degree(self, shape=(), *, real):
    return real(theirs.Chi2(self.df + 1), shape)


def wrong_constant(self, *, real):
    return real(self) + 0.5 * math.log(3.14 / math.pi)


def detached(self, shape=(), *, real):
    return real(self, shape).detach()


def detached_scale(self, shape=(), *, real):
    return real(theirs.Gumbel(self.loc, self.scale.detach()), shape)


def reversed_divergence(self, other, *, real):
    return real(other, self)


def wrong_sign(self, x, *, real):
    return -real(self, x)


SQUASHED = f"@TransformedDistribution(@Normal({T}, {T}), [@TanhTransform()])"
COVARIANCE = '@MultivariateNormal(Tensor([3],"float32"), Tensor([3, 3],"float32"))'


@pytest.mark.parametrize(
    ("config", "method", "fault", "step", "symptom"),
    [
        (f"@Exponential({T}).sample()", "Exponential.sample", rate_as_scale, "forward", "property"),
        (f"@Normal({T}, {T}).rsample([500])", "Normal.rsample", shared_noise, "forward", "property"),
        (f"@Geometric({T}).sample([50])", "Geometric.sample", counts_the_success, "forward", "property"),
        (f"@Dirichlet({ROWS}).sample([500])", "Dirichlet.sample", first_batch_for_all, "forward", "property"),
        (
            f"{COVARIANCE}.sample([1000])",
            "MultivariateNormal.sample",
            without_correlation,
            "forward",
            "property",
        ),
        (f"@Chi2({T}).sample([500])", "Chi2.sample", one_more_degree, "forward", "property"),
        (f"@Normal({T}, {T}).entropy()", "Normal.entropy", wrong_constant, "forward", "value"),
        (f"@Normal({T}, {T}).rsample([500])", "Normal.rsample", detached, "backward", "missing"),
        (f"{SQUASHED}.rsample([500])", "Normal.rsample", detached, "backward", "missing"),
        (f"@Gumbel({T}, {T}).rsample([500])", "Gumbel.rsample", detached_scale, "backward", "missing"),
        (
            f"@kl_divergence(@Gamma({T}, {T}), @Gamma({T}, {T}))",
            "Gamma.kl_divergence",
            reversed_divergence,
            "forward",
            "value",
        ),
        (
            f"{SQUASHED}.log_prob({T})",
            "TanhTransform.forward_log_det_jacobian",
            wrong_sign,
            "forward",
            "value",
        ),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_planted_fault_is_caught(monkeypatch, config, method, fault, step, symptom):
    assert check(config).category == "pass"
    owner, name = method.split(".")
    real = getattr(getattr(theirs, owner), name)

    @wraps(real)
    def faulty(*args):
        return fault(*args, real=real)

    monkeypatch.setattr(getattr(theirs, owner), name, faulty)
    verdict = check(config)
    assert verdict.category == "paddle_accuracy"
    assert (verdict.findings[0].stage, verdict.findings[0].symptom) == (f"compare {step}", symptom)


@pytest.mark.parametrize(
    "config",
    [
        f"@Uniform({T}, {T}).mean",
        f"@Beta({T}, {T}).rsample()",
        f"@Geometric({T}).log_prob({T})",
        f"@kl_divergence(@Normal({T}, {T}), @Gamma({T}, {T}))",
        f"@SoftmaxTransform().forward_log_det_jacobian({T})",
        f"@SoftmaxTransform().inverse_log_det_jacobian({T})",
    ],
)
def test_what_paddle_leaves_unimplemented_is_unsupported(config):
    assert check(config).category == "unsupported"


def test_a_method_that_a_later_paddle_implements_does_not_pass_unchecked(monkeypatch):
    monkeypatch.setattr(theirs.Uniform, "mean", property(lambda self: self.low))
    assert check(f"@Uniform({T}, {T}).mean").category == "config_convert"


def test_a_categorical_passes_once_its_samples_and_probabilities_agree(monkeypatch):
    config = f'd = @Categorical({T}); return d.sample([3000]), d.probs(Tensor([4],"int64"))'
    monkeypatch.setattr(
        theirs.Categorical, "probs", lambda self, value: (self.logits / self.logits.sum())[value]
    )
    assert {finding.call.api for finding in check(config).findings} == {
        "paddle.distribution.Categorical.probs"
    }
    monkeypatch.setattr(
        theirs.Categorical, "probs", lambda self, value: paddle.softmax(self.logits, -1)[value]
    )
    assert check(config).category == "pass"


def test_only_rsample_is_held_to_a_gradient():
    assert list(check(f"{SQUASHED}.sample([500])").evidence.gradients) == []
    assert list(check(f"{SQUASHED}.rsample([500])").evidence.gradients) == ["base.loc", "base.scale"]


def double(*values):
    return torch.tensor(values, dtype=torch.float64)


@pytest.mark.parametrize(
    ("ours", "scipys", "value"),
    [
        (lambda: continuous.StudentT(double(3.5), 1, 2), lambda: stats.t(3.5, 1, 2), 0.3),
        (lambda: continuous.Beta(double(0.7), 2), lambda: stats.beta(0.7, 2), 0.3),
        (lambda: discrete.Binomial(9, double(0.3)), lambda: stats.binom(9, 0.3), 4.0),
        (lambda: discrete.Bernoulli(double(0.3)), lambda: stats.bernoulli(0.3), 0.0),
        (
            lambda: discrete.Multinomial(5, double(0.2, 0, 0.8)),
            lambda: stats.multinomial(5, [0.2, 0, 0.8]),
            [2, 0, 3],
        ),
    ],
)
def test_references_whose_gradients_crash_paddle_agree_with_scipy(ours, scipys, value):
    ours, scipys = ours(), scipys()
    log_density = getattr(scipys, "logpmf", None) or scipys.logpdf
    assert ours.log_prob(double(value)).item() == pytest.approx(log_density(value), rel=1e-12)
    assert ours.entropy().item() == pytest.approx(scipys.entropy(), rel=1e-12)


def test_the_geometric_divergence_is_the_sum_that_defines_it():
    p, q = (stats.geom(chance).pmf(np.arange(1, 300)) for chance in (0.2, 0.7))
    ours = discrete.Geometric(double(0.2)).kl_divergence(discrete.Geometric(double(0.7)))
    assert ours.item() == pytest.approx(stats.entropy(p, q), rel=1e-12)


def test_the_gradient_of_a_gamma_draw_is_that_of_its_quantile():
    shape = double(0.6, 4.0).requires_grad_()
    draw = torch.tensor(stats.gamma(shape.detach()).ppf(0.3) / 2)
    continuous.Gamma(shape, 2.0)._path(draw).sum().backward()
    above, below = (stats.gamma(shape.detach() + step).ppf(0.3) / 2 for step in (1e-6, -1e-6))
    np.testing.assert_allclose(shape.grad, (above - below) / 2e-6, rtol=1e-6)


def test_wishart_correlations_are_a_right_lkj_sample():
    """Paddle's samplers are wrong in four dimensions, so they cannot show that a right one passes."""
    dim, concentration = 4, 1.5
    matrices = torch.tensor(stats.wishart(2 * concentration + dim - 1, np.eye(dim)).rvs(2000, random_state=0))
    factors = torch.nn.functional.normalize(torch.linalg.cholesky(matrices), dim=-1)
    right = multivariate.LKJCholesky(dim, double(concentration)[0], "onion")
    torch.testing.assert_close(right.sample([2000], [factors]), factors)
    with pytest.raises(Violation):
        multivariate.LKJCholesky(dim, double(2.5)[0], "onion").sample([2000], [factors])


def test_a_chain_has_the_determinant_of_its_jacobian():
    affine = transforms.AffineTransform(double(0.5), double(-3.0))
    chain = transforms.ChainTransform(
        [affine, transforms.TanhTransform(), transforms.StickBreakingTransform()]
    )
    x = double(0.1, 0.4, -0.2)
    jacobian = torch.autograd.functional.jacobian(lambda x: chain.forward(x)[:-1], x)
    torch.testing.assert_close(chain.forward_log_det_jacobian(x), jacobian.slogdet()[1])
    torch.testing.assert_close(chain.inverse(chain.forward(x)), x)
