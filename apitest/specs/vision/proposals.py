"""Operators of paddle.vision.ops that make, code and select boxes."""

import math
from typing import Any

import numpy as np

from apitest.inputs.domains import moderate, strictly
from apitest.inputs.draw import Domain, Draw
from apitest.specs.helpers import reasons
from apitest.specs.helpers.box_geometry import (
    centre_and_size,
    clustered,
    corners,
    counts_of,
    decoded,
    distinct_scores,
    four_columns,
    image_of_each,
    iou,
)
from apitest.specs.helpers.choices import rounding_in
from apitest.specs.helpers.shape_arguments import listed
from apitest.specs.toolkit import Got, Tensor, api, option, torch

_IMAGE_SIDE = 400
_BLOCK = 256
_LARGEST_GROWTH = math.log(1000 / 16)
"""Faster R-CNN's limit on the logarithm of a proposal's size relative to its anchor."""


def _side_unless(normalized: str) -> Domain:
    return clustered(lambda a: 1 if getattr(a, normalized) else _IMAGE_SIDE)


_coded_boxes = _side_unless("box_normalized")


def _targets(draw: Draw) -> Any:
    return (_coded_boxes if draw.args.code_type == "encode_center_size" else moderate).draw(draw)


@api(
    "vision.ops.box_coder",
    prior_box=_coded_boxes,
    prior_box_var=strictly(0.1, 1),
    target_box=Domain(_targets),
    narrowed=reasons.PLACES,
)
def box_coder(
    prior_box: Tensor, prior_box_var: Any, target_box: Tensor, code_type: str, box_normalized: bool, axis: int
) -> Tensor:
    if prior_box.shape[1:] != (4,):
        raise ValueError("prior_box must be [M, 4]")
    pixel = 0 if box_normalized else 1
    variance = torch.as_tensor(1 if prior_box_var is None else prior_box_var, dtype=prior_box.dtype)
    if target_box.ndim != option({"encode_center_size": 2, "decode_center_size": 3}, code_type):
        raise ValueError("target_box must be [N, 4] to encode, and [N, M, 4] to decode")
    if code_type == "decode_center_size":
        variance = variance.unsqueeze(axis) if variance.ndim == 2 else variance
        return decoded(prior_box.unsqueeze(axis), variance * target_box, pixel)
    centre, size = centre_and_size(prior_box, pixel)
    target_centre, target_size = centre_and_size(target_box[:, None], pixel)
    return torch.cat([(target_centre - centre) / size, (target_size / size).abs().log()], -1) / variance


def _prior_sizes(
    min_sizes: list[float], max_sizes: list[float], ratios: list[float], largest_second: bool
) -> list[tuple[float, float]]:
    if max_sizes and (len(max_sizes) != len(min_sizes) or any(a <= b for a, b in zip(max_sizes, min_sizes))):
        raise ValueError("each of min_sizes needs a larger one of max_sizes")
    sizes = []
    for place, side in enumerate(min_sizes):
        own = [(side * ratio**0.5, side / ratio**0.5) for ratio in ratios]
        if max_sizes:
            between = (side * max_sizes[place]) ** 0.5
            own.insert(1 if largest_second else len(own), (between, between))
        sizes += own
    return sizes


@api(
    "vision.ops.prior_box",
    constants=dict.fromkeys(("input", "image"), "Only its shape is used."),
)
def prior_box(
    input: Tensor,
    image: Tensor,
    min_sizes: Any,
    max_sizes: Any,
    aspect_ratios: Any,
    variance: Any,
    flip: bool,
    clip: bool,
    steps: Any,
    offset: float,
    min_max_aspect_ratios_order: bool,
) -> tuple[Tensor, Tensor]:
    if 0 in image.shape[2:]:
        raise ValueError("boxes are given as shares of the image, which must have pixels")
    ratios = [1.0]
    for ratio in listed(aspect_ratios):
        if not any(math.isclose(ratio, known, rel_tol=rounding_in(torch.float32)) for known in ratios):
            ratios += [ratio, 1 / ratio] if flip else [ratio]
    sizes = _prior_sizes(listed(min_sizes), listed(max_sizes or []), ratios, min_max_aspect_ratios_order)
    cells, extent = (input.new_tensor([t.shape[3], t.shape[2]]) for t in (input, image))
    step = input.new_tensor(steps) if all(listed(steps)) else extent / cells
    columns, rows = (torch.arange(input.shape[axis], dtype=input.dtype) for axis in (3, 2))
    centres = (torch.stack(torch.meshgrid(columns, rows, indexing="xy"), -1) + offset) * step
    boxes = corners(centres[:, :, None], input.new_tensor(sizes)) / extent.repeat(2)
    return boxes.clamp(0, 1) if clip else boxes, input.new_tensor(variance).expand_as(boxes)


def _survivors(boxes: Tensor, threshold: float, pixel: float = 0, eta: float = 1, most: int = 0) -> Tensor:
    """Greedy suppression: the boxes, taken in order, that overlap no earlier survivor too much."""
    kept: list[int] = []
    for start in range(0, len(boxes), _BLOCK):
        block = boxes[start : start + _BLOCK]
        within = iou(block[:, None], block, pixel).numpy(force=True)
        worst = iou(boxes[kept][:, None], block, pixel).numpy(force=True).max(0, initial=0)
        for place, row in enumerate(within):
            if worst[place] <= threshold:
                kept.append(start + place)
                np.maximum(worst, row, out=worst)
                threshold *= eta if eta < 1 and threshold > 0.5 else 1
        if 0 < most <= len(kept):
            break
    return torch.tensor(kept[:most] if most > 0 else kept, dtype=torch.int64)


@api(
    "vision.ops.nms",
    boxes=clustered(lambda a: _IMAGE_SIDE),
    scores=distinct_scores,
    category_idxs=Domain(lambda draw: draw.rng.choice(draw.args.categories or [0], draw.shape)),
    constants=dict.fromkeys(("boxes", "scores"), "The result is indices."),
    narrowed=reasons.PLACES,
)
def nms(
    boxes: Tensor,
    iou_threshold: float,
    scores: Tensor | None,
    category_idxs: Tensor | None,
    categories: Any,
    top_k: int | None,
) -> Tensor:
    if boxes.shape[1:] != (4,) or (top_k or 0) > len(boxes):
        raise ValueError("boxes must be [N, 4], and top_k at most N")
    if any(given is not None and len(given) != len(boxes) for given in (scores, category_idxs)):
        raise ValueError("there must be one score and one category for each box")
    if category_idxs is not None and len(set(categories)) < len(categories):
        raise ValueError("the ids in categories must be unique")
    order = torch.arange(len(boxes)) if scores is None else scores.argsort(descending=True)
    kept = torch.zeros(len(boxes), dtype=torch.bool)
    for group in [order] if category_idxs is None else [order[category_idxs[order] == c] for c in categories]:
        kept[group[_survivors(boxes[group], iou_threshold)]] = True
    return order[kept[order]][:top_k]


def _decay(boxes: Tensor, pixel: float, gaussian_sigma: float | None) -> Tensor:
    """The factor by which Matrix NMS lowers the score of each box, given best first."""
    overlaps = iou(boxes[:, None], boxes, pixel).triu(1)
    suppressed = overlaps.amax(0)[:, None]
    if gaussian_sigma is None:
        return ((1 - overlaps) / (1 - suppressed)).amin(0)
    return ((suppressed**2 - overlaps**2) * gaussian_sigma).exp().amin(0)


def _best_first(detections: Tensor, most: int, paddles: Tensor | None) -> Tensor:
    """Rows by falling score. Paddle's order is taken where it differs only among scores equal to rounding."""
    scores, unscored = detections[:, 1], [0, 2, 3, 4, 5]
    order = scores.argsort(descending=True)[: most if most > -1 else None]
    if (
        paddles is None
        or len(paddles) != len(order)
        or detections[order][:, unscored].equal(paddles[:, unscored])
    ):
        return order
    theirs = torch.cdist(paddles[:, unscored], detections[:, unscored], p=1).argmin(1)
    is_as_good = len(theirs.unique()) == len(order) and scores[theirs].allclose(
        scores[order], rounding_in(torch.float32), 0
    )
    return theirs if is_as_good else order


@api(
    "vision.ops.matrix_nms",
    bboxes=_side_unless("normalized"),
    scores=distinct_scores,
    narrowed=reasons.PLACES,
)
def matrix_nms(
    bboxes: Tensor,
    scores: Tensor,
    score_threshold: float,
    post_threshold: float,
    nms_top_k: int,
    keep_top_k: int,
    use_gaussian: bool,
    gaussian_sigma: float,
    background_label: int,
    normalized: bool,
    return_index: bool,
    return_rois_num: bool,
    got: Got,
) -> tuple[Tensor, Tensor | None, Tensor | None]:
    found, counts = bboxes.new_zeros(0, 7), []
    for image, (boxes, by_class) in enumerate(zip(bboxes, scores, strict=True)):
        rows = [found[:0]]
        for label, own in enumerate(by_class):
            order = own.argsort(descending=True)[: nms_top_k if nms_top_k > -1 else None]
            order = order[own[order] > score_threshold]
            if label != background_label and len(order):
                decay = _decay(boxes[order], 0 if normalized else 1, gaussian_sigma if use_gaussian else None)
                columns = (
                    torch.full_like(decay, label),
                    own[order] * decay,
                    boxes[order],
                    order + image * len(boxes),
                )
                rows.append(torch.column_stack(columns))
        detections = torch.cat(rows)
        detections = detections[detections[:, 1] > post_threshold]
        counts.append(min(len(detections), keep_top_k) if keep_top_k > -1 else len(detections))
        paddles = got[0][len(found) :][: counts[-1]] if got else None
        found = torch.cat([found, detections[_best_first(detections, keep_top_k, paddles)]])
    rois_num = torch.tensor(counts, dtype=torch.int32)
    return found[:, :6], rois_num if return_rois_num else None, found[:, 6:].int() if return_index else None


@api(
    "vision.ops.generate_proposals",
    scores=distinct_scores,
    bbox_deltas=strictly(-1, 1),
    img_size=strictly(0.7 * _IMAGE_SIDE, _IMAGE_SIDE),
    anchors=clustered(lambda a: _IMAGE_SIDE),
    variances=strictly(0.05, 0.3),
    narrowed=reasons.PLACES,
)
def generate_proposals(
    scores: Tensor,
    bbox_deltas: Tensor,
    img_size: Tensor,
    anchors: Tensor,
    variances: Tensor,
    pre_nms_top_n: int,
    post_nms_top_n: int,
    nms_thresh: float,
    min_size: float,
    eta: float,
    pixel_offset: bool,
    return_rois_num: bool,
) -> tuple[Tensor, Tensor, Tensor | None]:
    pixel = int(pixel_offset)
    found, counts = [scores.new_zeros(0, 5)], []
    for image, own in enumerate(scores.permute(0, 2, 3, 1).flatten(1)):
        own, order = own.topk(min(pre_nms_top_n, len(own)) if pre_nms_top_n > 0 else len(own))
        deltas = bbox_deltas[image].permute(1, 2, 0).reshape(-1, 4)[order] * variances.view(-1, 4)[order]
        deltas = torch.cat([deltas[:, :2], deltas[:, 2:].clamp(max=_LARGEST_GROWTH)], 1)
        boxes = decoded(anchors.view(-1, 4)[order], deltas, pixel)
        boxes = boxes.minimum(img_size[image, [1, 0, 1, 0]].to(boxes.dtype) - pixel).clamp(min=0)
        # As in Detectron, no box is smaller than a pixel.
        large = (centre_and_size(boxes, pixel)[1] >= max(min_size, 1)).all(1)
        rows = torch.column_stack([boxes, own])[large]
        if nms_thresh > 0:
            rows = rows[_survivors(rows[:, :4], nms_thresh, pixel, eta, post_nms_top_n)]
        # An image that loses all its candidates gets one proposal of zeros.
        found.append(rows if len(rows) or not len(own) else rows.new_zeros(1, 5))
        counts.append(len(found[-1]))
    rois, probabilities = torch.cat(found).split([4, 1], 1)
    return rois, probabilities, torch.tensor(counts, dtype=torch.int32) if return_rois_num else None


def _on_every_level(draw: Draw, count: int) -> np.ndarray:
    args = draw.args
    levels = draw.rng.uniform(args.min_level - 1, args.max_level + 2, (count, 1))
    size = args.refer_scale * 2 ** (levels - args.refer_level) * draw.rng.uniform(0.7, 1.4, (count, 2))
    start = draw.rng.uniform(0, _IMAGE_SIDE, (count, 2))
    return np.hstack([start, start + size])


@api(
    "vision.ops.distribute_fpn_proposals",
    fpn_rois=four_columns(_on_every_level),
    rois_num=counts_of("fpn_rois"),
    narrowed=reasons.PLACES,
)
def distribute_fpn_proposals(
    fpn_rois: Tensor,
    min_level: int,
    max_level: int,
    refer_level: int,
    refer_scale: int,
    pixel_offset: bool,
    rois_num: Tensor | None,
) -> tuple[list[Tensor], Tensor, list[Tensor] | None]:
    if min_level > max_level:
        raise ValueError("no level lies between min_level and max_level")
    scale = centre_and_size(fpn_rois, int(pixel_offset))[1].prod(1).sqrt()
    level = ((scale / refer_scale).log2() + refer_level).floor().clamp(min_level, max_level)
    on_level = [level == each for each in range(min_level, max_level + 1)]
    counts = None
    if rois_num is not None:
        image = image_of_each(fpn_rois, rois_num)
        counts = [image[chosen].bincount(minlength=len(rois_num)).int() for chosen in on_level]
    return (
        [fpn_rois[chosen] for chosen in on_level],
        level.argsort(stable=True).argsort()[:, None].int(),
        counts,
    )
