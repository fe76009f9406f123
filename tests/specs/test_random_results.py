"""A random result is drawn until its test has power, and a mask inside an operator is read back."""

from functools import cache

import numpy as np
import paddle
import pytest
import torch
from paddle.nn import functional as F

from apitest.specs.helpers import randomness
from apitest.specs.helpers.sample_pool import Pool, pooled_in
from apitest.specs.incubate.fused_norms import fused_bias_dropout_residual_layer_norm
from apitest.specs.incubate.transformer_blocks import fused_feedforward
from apitest.specs.toolkit import NoReference
from tests.support import check, symptoms

pytestmark = pytest.mark.filterwarnings("ignore")
rand, randn, dropout, attention = paddle.rand, paddle.randn, F.dropout, F.scaled_dot_product_attention
binomial = paddle.binomial
RAND, RANDN = "paddle.rand([30])", "paddle.randn([30])"
DROPOUT = 'paddle.nn.functional.dropout(Tensor([20],"float32"), 0.5)'
BINOMIAL = 'paddle.binomial(Tensor([100],"float32"), Tensor([100],"float32"))'


def attention_line(keys, channels):
    tensor = f'Tensor([2, {keys}, 2, {channels}],"float32")'
    return f"paddle.nn.functional.scaled_dot_product_attention({tensor}, {tensor}, {tensor}, dropout_p=0.3)"


def plant(monkeypatch, config, fault):
    """With the real function's signature, which gives the call its defaults."""
    owner, name = F if ".functional." in config else paddle, config.partition("(")[0].rpartition(".")[2]
    fault.__wrapped__ = getattr(owner, name)
    monkeypatch.setattr(owner, name, fault)


@cache
def one_sample():
    return np.random.default_rng(0).random(5000, np.float32)


@pytest.mark.parametrize(
    "config",
    [
        RAND,
        RANDN,
        DROPOUT,
        BINOMIAL,
        BINOMIAL.replace('[100],"float32"), T', '[],"float32"), T'),
        BINOMIAL.replace("float32", "int64", 1),
        "paddle.randperm(9)",
        "paddle.uniform([30], seed=5)",
        'paddle.bernoulli(Tensor([30],"float32"))',
        attention_line(4, 16),
        attention_line(18, 4),
        attention_line(18, 4).replace("paddle.nn", "paddle.compat.nn").replace("18, 2", "2, 18"),
        attention_line(18, 4).replace("0.3", "0.3, is_causal=True"),
        'paddle.nn.functional.flash_attn_qkvpacked(Tensor([1, 18, 3, 2, 4],"float32"), 0.5)',
    ],
)
def test_a_sound_sample_passes_once_there_is_enough_of_it(config):
    verdict = check(config)
    assert verdict.category == "pass", verdict.gravest.message
    assert verdict.figures["random_values"] >= 2500


@pytest.mark.parametrize(
    ("config", "fault"),
    [
        (RAND, lambda shape: paddle.full(shape, 0.5)),
        (RANDN, lambda shape: paddle.zeros(shape)),
        (RANDN, lambda shape: randn(shape) * 1.2),
        (RANDN, lambda shape: randn(shape) * 0.8),
        (RANDN, lambda shape: randn(shape) + 0.2),
        (DROPOUT, lambda x, p: x * 0),
        (DROPOUT, lambda x, p: x * (rand(x.shape) > p + 0.1).astype(x.dtype) / (1 - p)),
        (DROPOUT, lambda x, p: x * (rand(x.shape) > p - 0.1).astype(x.dtype) / (1 - p)),
        (DROPOUT, lambda x, p: x * dropout(paddle.ones([10]), p).repeat_interleave(2)),
        (BINOMIAL, lambda count, prob: binomial(count, prob * 0.95)),
        (BINOMIAL, lambda count, prob: binomial(count - 1, prob)),
        ("paddle.rand([5000])", lambda shape: paddle.to_tensor(one_sample())),
        ("paddle.randperm(9)", lambda n: paddle.arange(n).roll(paddle.randint(0, n).item())),
        (attention_line(4, 16), lambda *a, dropout_p: attention(*a, dropout_p=dropout_p) * 1.01),
        (attention_line(4, 16), lambda *a, dropout_p: attention(*a, dropout_p=0.4) * 0.6 / 0.7),
        (attention_line(16, 4), lambda *a, dropout_p: attention(*a, dropout_p=dropout_p) * 1000 + 7),
        (attention_line(18, 4), lambda *a, dropout_p: attention(*a, dropout_p=dropout_p) * 1.01),
        (attention_line(18, 4), lambda *a, dropout_p: attention(*a, dropout_p=0.4) * 0.6 / 0.7),
        (attention_line(18, 4), lambda *a, dropout_p: dropout(attention(*a), dropout_p)),
    ],
    ids="constant zeros wide narrow shifted all-dropped more-dropped fewer-dropped shared-mask "
    "binomial-chance binomial-trials ignores-seed only-rotates "
    "attention-scale attention-rate attention-gross many-keys-scale many-keys-rate "
    "many-keys-drops-result".split(),
)
def test_a_faulty_generator_is_caught(monkeypatch, config, fault):
    plant(monkeypatch, config, fault)
    assert check(config).category == "paddle_accuracy"


def test_too_few_values_are_inconclusive():
    verdict = check("paddle.rand([1])")
    assert (verdict.category, symptoms(verdict)) == ("inconclusive", [("compare forward", "too-few-values")])


@pytest.mark.parametrize("config", ["paddle.randint(3, 4, [1])", DROPOUT.replace("0.5", "1.0")])
def test_what_is_not_left_to_chance_needs_no_sample(config):
    assert check(config).category == "pass"


def test_a_mask_that_cannot_be_read_is_no_pass():
    program = f"y = {attention_line(16, 4)}; return y.sin()"
    assert check(program).category == "config_convert"


@pytest.mark.parametrize(("weights", "is_fair"), [([1.0] * 6, True), ([2.0, 1, 1, 1, 1, 1], False)])
def test_a_subset_must_be_uniform(weights, is_fair):
    generator = torch.Generator().manual_seed(0)
    with pooled_in(pool := Pool()):
        for chosen in torch.tensor([weights] * 1500).multinomial(2, generator=generator):
            randomness.require_subset(torch.isin(torch.arange(6), chosen))
    assert (not list(pool.complaints())) == is_fair


def random_tensors(*shapes):
    generator = torch.Generator().manual_seed(1)
    return [torch.rand(shape, generator=generator) + 0.5 for shape in shapes]


def test_a_mask_is_read_through_a_layer_norm():
    x, residual, scale, bias, noise = random_tensors([50, 32], [50, 32], [32], [32], [50, 32])
    right = torch.layer_norm(residual + x * (noise > 0.75) / 0.75, [32], scale, bias)

    def reference(result):
        arguments = x, residual, None, scale, bias, 0.25, 1e-5, True, "upscale_in_train"
        return fused_bias_dropout_residual_layer_norm(*arguments, [result])

    torch.testing.assert_close(reference(right), right)
    torch.testing.assert_close(reference(right * 1.001 - bias * 0.001), right)


def test_only_the_last_mask_of_a_fused_layer_is_read():
    x, first, second, noise = random_tensors([2, 30, 8], [8, 6], [6, 8], [2, 30, 8])
    hidden = (torch.layer_norm(x, [8]) @ first + 3).relu()
    right = x + hidden @ second * (noise > 1) / 0.5

    def reference(inner_rate):
        weights = first, second, torch.full([6], 3.0), *[None] * 5
        settings = inner_rate, 0.5, "relu", 1e-5, 1e-5, True, True, "upscale_in_train", True
        return fused_feedforward(x, *weights, *settings, [right])

    torch.testing.assert_close(reference(0), right)
    with pytest.raises(NoReference):
        reference(0.5)
