"""The references of paddle.vision.ops, against small computations made another way."""

import numpy as np
import pytest
import torch

from apitest.modes.checker import Checker
from apitest.settings import Settings
from apitest.specs.vision import jpeg, proposals, region_pooling


def random(*shape):
    return torch.rand(*shape, dtype=torch.float64, generator=torch.Generator().manual_seed(0))


def test_decode_jpeg_recovers_the_drawn_tiles():
    case = Checker(Settings("accuracy")).case_of('paddle.vision.ops.decode_jpeg(Tensor([2000],"uint8"))')
    file = torch.tensor(case.source.draw().tensors[0].values)
    colour, grey = jpeg.decode_jpeg(file, "unchanged"), jpeg.decode_jpeg(file, "gray")
    assert (colour.shape, grey.shape, colour.dtype) == ((3, 32, 40), (1, 32, 40), torch.uint8)
    assert colour.equal(colour[:, ::8, ::8].repeat_interleave(8, 1).repeat_interleave(8, 2))
    assert len(grey.unique()) > 10
    luminance = np.tensordot([0.299, 0.587, 0.114], colour.numpy(), 1)
    assert np.abs(luminance - grey[0].numpy()).max() < 0.5


def test_roi_align_of_a_ramp_gives_the_centres_of_the_bins():
    ramp = (torch.arange(8.0)[:, None] * 10 + torch.arange(8.0))[None, None]
    pooled = region_pooling.roi_align(
        ramp, torch.tensor([[2.0, 4, 10, 12]]), torch.tensor([1]), 2, 0.5, -1, True
    )
    assert pooled.flatten().tolist() == pytest.approx([26.5, 28.5, 46.5, 48.5])


def test_roi_pool_of_the_whole_image_is_adaptive_max_pooling():
    x = random(1, 2, 7, 5)
    pooled = region_pooling.roi_pool(x, x.new_tensor([[0, 0, 4, 6]]), torch.tensor([1]), (3, 2), 1)
    assert pooled.equal(torch.nn.functional.adaptive_max_pool2d(x, (3, 2)))


def test_deform_conv2d_without_offsets_is_a_convolution():
    x, weight = random(2, 4, 5, 6), random(6, 2, 2, 2)
    deformed = region_pooling.deform_conv2d(
        x, x.new_zeros(2, 8, 3, 4), weight, None, [2, 1], [1, 0], [1, 2], 1, 2, None
    )
    assert deformed.allclose(torch.nn.functional.conv2d(x, weight, None, [2, 1], [1, 0], [1, 2], 2))


@pytest.mark.parametrize("normalized", [False, True])
def test_decoding_undoes_encoding(normalized):
    priors, targets = random(5, 4).cumsum(1).split([3, 2])
    codes = proposals.box_coder(priors, [0.1, 0.1, 0.2, 0.2], targets, "encode_center_size", normalized, 0)
    boxes = proposals.box_coder(priors, [0.1, 0.1, 0.2, 0.2], codes, "decode_center_size", normalized, 0)
    assert boxes.allclose(targets[:, None])


def test_a_suppressed_box_suppresses_no_other():
    # Each box overlaps only its neighbours, and the chain is longer than one block.
    boxes = torch.tensor([[start, 0, start + 2, 1.0] for start in range(601)])
    assert proposals.nms(boxes, 0.3, None, None, None, None).tolist() == list(range(0, 601, 2))


def test_matrix_nms_takes_paddles_order_only_among_equal_scores():
    boxes = torch.tensor([[[start, 0, start + 1, 1.0] for start in (0, 2, 4)]])
    scores = torch.tensor([[[0.5, 0.9, 0.5]]])

    def order_given(theirs):
        got = [torch.column_stack([torch.zeros(3), scores[0, 0], boxes[0]])[theirs]]
        index = proposals.matrix_nms(boxes, scores, 0, 0, -1, -1, False, 2, -1, True, True, True, got)[2]
        return index.flatten().tolist()

    assert order_given([1, 2, 0]) == [1, 2, 0]
    assert order_given([1, 0, 2]) == [1, 0, 2]
    assert order_given([0, 1, 2])[0] == 1


def test_a_maximum_of_zero_keeps_its_whole_gradient():
    x = torch.zeros(1, 1, 2, 2, dtype=torch.float64, requires_grad=True)
    box = torch.tensor([[0.0, 0, 1, 1]], dtype=torch.float64)
    region_pooling.roi_pool(x, box, torch.tensor([1]), 1, 1.0).sum().backward()
    assert x.grad.sum() == 1


def test_a_deformable_convolution_of_no_channels_gives_its_bias():
    x, offset, weight, bias = random(1, 0, 3, 3), random(1, 8, 2, 2), random(5, 0, 2, 2), random(5)
    out = region_pooling.deform_conv2d(x, offset, weight, bias, 1, 0, 1, 1, 1, None)
    assert out.equal(bias.view(1, 5, 1, 1).expand(1, 5, 2, 2))
