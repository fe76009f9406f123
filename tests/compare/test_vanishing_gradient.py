"""The cosine of two single numbers is constant, so its gradient is nothing but rounding."""

import paddle
import paddle.nn.functional as F

from tests.support import check

NUMBER = 'Tensor([1, 1],"float32")'
LINE = f'paddle.nn.functional.cosine_embedding_loss({NUMBER}, {NUMBER}, Tensor([1],"int64"), )'
SEED_WITH_NOISE = 24


def test_noise_around_a_gradient_of_zero_passes():
    assert check(LINE, "cinn_vs_dygraph", seed=SEED_WITH_NOISE).category.startswith("pass")


def test_a_small_gradient_in_place_of_zero_fails(monkeypatch):
    real = F.cosine_embedding_loss

    def leaky(input1, input2, label):
        loss = real(input1, input2, label)
        return loss if paddle.in_dynamic_mode() else loss + 1e-5 * (input1 - input1.detach()).sum()

    monkeypatch.setattr(F, "cosine_embedding_loss", leaky)
    assert check(LINE, "cinn_vs_dygraph", seed=SEED_WITH_NOISE).category == "paddle_accuracy"
