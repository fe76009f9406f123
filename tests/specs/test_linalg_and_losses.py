"""Conventions and defining properties in the linear algebra, signal and loss references."""

import itertools
import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from apitest.specs.linalg import factorisations, singular_values
from apitest.specs.nn import loss_classes, loss_sequences
from apitest.specs.signal import fourier
from apitest.specs.tensor import products
from apitest.specs.toolkit import Violation


def normal(*shape, dtype=torch.float64, seed=0):
    return torch.randn(shape, dtype=dtype, generator=torch.Generator().manual_seed(seed))


@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
@pytest.mark.parametrize("shape", [(2, 3, 6), (6, 3), (4, 4)])
@pytest.mark.parametrize("full_matrices", [False, True])
def test_the_svd_gradient_from_given_factors_is_torchs(shape, dtype, full_matrices):
    x = normal(*shape, dtype=dtype).requires_grad_()
    theirs = torch.linalg.svd(x, full_matrices)
    got = [factor.detach() for factor in theirs]
    upstream = singular_values._defined_upstream(
        SimpleNamespace(full_matrices=full_matrices),
        [factor.numpy(force=True) for factor in got],
        [normal(*factor.shape, dtype=factor.dtype, seed=seed).numpy() for seed, factor in enumerate(got, 1)],
    )
    upstream = [torch.from_numpy(gradient) for gradient in upstream]
    ours = singular_values.svd(x, full_matrices, got)
    torch.testing.assert_close(
        torch.autograd.grad(ours, x, upstream), torch.autograd.grad(theirs, x, upstream)
    )


def test_the_low_rank_gradient_is_that_of_the_truncated_svd():
    x = (normal(7, 2) @ normal(2, 5, seed=1) + 1e-14 * normal(7, 5, seed=2)).requires_grad_()
    theirs = singular_values.svd_lowrank(x, 2, 2, None, None)
    ours = singular_values.svd_lowrank(x, 2, 2, None, [factor.detach() for factor in theirs])
    upstream = [normal(*factor.shape, seed=3) for factor in theirs]
    torch.testing.assert_close(
        torch.autograd.grad(ours, x, upstream), torch.autograd.grad(theirs, x, upstream)
    )


def test_svd_accepts_other_signs_but_not_a_lone_sign_an_order_or_single_precision():
    x = normal(5, 3)
    u, s, vh = torch.linalg.svd(x, full_matrices=False)
    assert torch.equal(singular_values.svd(x, False, [-u, s, -vh])[0], -u)
    for wrong in ([-u, s, vh], [u.flip(1), s.flip(0), vh.flip(0)], [u, s.float().double(), vh]):
        with pytest.raises(Violation):
            singular_values.svd(x, False, wrong)


def test_eig_follows_any_order_and_phase_but_not_a_repeated_value():
    x = normal(4, 4)
    values, vectors = torch.linalg.eig(x)
    got = [values.flip(0), vectors.flip(1) * 1j]
    torch.testing.assert_close(list(factorisations.eig(x, got)), got)
    with pytest.raises(Violation):
        factorisations.eigvals(x, [values[[0, 0, 2, 3]]])


@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
def test_householder_product_is_lapacks(dtype):
    x, tau = normal(2, 6, 4, dtype=dtype), normal(2, 3, dtype=dtype, seed=1)
    torch.testing.assert_close(factorisations.householder_product(x, tau), torch.orgqr(x, tau))


def test_tensordot_completes_the_shorter_list_of_axes():
    x, y = normal(2, 3, 4), normal(3, 2, 4, seed=1)
    torch.testing.assert_close(products.tensordot(x, y, [[0, 1, 2], [1, 0]]), torch.einsum("ijk,jik", x, y))


def test_fp8_gemm_scales_before_the_bias_and_the_activation():
    x = torch.tensor([[1.0, 2.0], [-4.0, 0.5]]).to(torch.float8_e4m3fn)
    result = products.fp8_gemm(x, x, False, True, torch.tensor([1.0, 0.0]), 0.5, "float16", "relu")
    assert result.dtype == torch.float16
    assert result.tolist() == [[3.5, 0.0], [0.0, 8.125]]


def test_istft_inverts_stft_at_an_odd_length():
    x, window = normal(2, 40), normal(5, seed=1).abs() + 0.5
    spectrogram = fourier.stft(x, 7, 3, 5, window, True, "reflect", True, None)
    torch.testing.assert_close(fourier.istft(spectrogram, 7, 3, 5, window, True, True, True, 40, False), x)


def test_margin_cross_entropy_moves_only_the_angle_of_the_label():
    cosines = torch.tensor([[0.5, -0.25]], dtype=torch.float64)
    loss = loss_classes.margin_cross_entropy(
        cosines, torch.tensor([0]), 1.5, 0.5, 0.1, 2.0, None, False, "sum"
    )
    target = 2 * (math.cos(1.5 * math.pi / 3 + 0.5) - 0.1)
    assert loss.item() == pytest.approx(math.log1p(math.exp(-0.5 - target)))


def test_rnnt_loss_sums_over_every_alignment():
    scores, labels = normal(1, 3, 3, 4).log_softmax(-1), [2, 1]
    total = 0.0
    for emitting in itertools.combinations(range(4), 2):
        frame = emitted = path = 0
        for step in range(5):
            path += scores[0, frame, emitted, labels[emitted] if step in emitting else 0].item()
            frame, emitted = frame + (step not in emitting), emitted + (step in emitting)
        total += math.exp(path)
    lengths = torch.tensor([3]), torch.tensor([2])
    loss = loss_sequences.rnnt_loss(scores, torch.tensor([labels]), *lengths, 0, 0.0, "sum")
    assert loss.item() == pytest.approx(-np.log(total))


@pytest.mark.parametrize("centres", [[1, 4, 4, 0], [1, 4, 2, 2], [1, 4, 0, 6]])
def test_sampled_class_centres_must_be_distinct_negatives(centres):
    with pytest.raises(Violation):
        loss_classes.class_center_sample(torch.tensor([4, 1]), 6, 4, None, [None, torch.tensor(centres)])
