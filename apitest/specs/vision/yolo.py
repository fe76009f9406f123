"""The boxes and the loss of YOLOv3."""

from typing import Any

import numpy as np

from apitest.inputs.domains import between, small_integers, strictly
from apitest.inputs.draw import Draw
from apitest.specs.helpers import reasons
from apitest.specs.helpers.box_geometry import corners, four_columns, iou
from apitest.specs.helpers.shape_arguments import length
from apitest.specs.toolkit import F, Tensor, api, torch


def _by_anchor(x: Tensor, anchors: int, class_num: int) -> Tensor:
    """[N, anchors, H, W, 5 + class_num]: tx, ty, tw, th, the confidence and the classes."""
    return x.unflatten(1, (anchors, 5 + class_num)).movedim(2, -1)


def _predicted_boxes(heads: Tensor, anchors: Tensor, downsample_ratio: int, scale_x_y: float) -> Tensor:
    """As shares of the image's width and height."""
    rows, columns = heads.shape[2:4]
    cells = heads.new_tensor([columns, rows])
    cell = torch.stack(torch.meshgrid(torch.arange(columns), torch.arange(rows), indexing="xy"), -1)
    centre = (cell + heads[..., :2].sigmoid() * scale_x_y - (scale_x_y - 1) / 2) / cells
    return corners(centre, heads[..., 2:4].exp() * anchors[:, None, None] / (cells * downsample_ratio))


@api(
    "vision.ops.yolo_box",
    x=between(-5, 3),
    img_size=strictly(100, 600),
    narrowed=reasons.PLACES,
)
def yolo_box(
    x: Tensor,
    img_size: Tensor,
    anchors: Any,
    class_num: int,
    conf_thresh: float,
    downsample_ratio: int,
    clip_bbox: bool,
    scale_x_y: float,
    iou_aware: bool,
    iou_aware_factor: float,
) -> tuple[Tensor, Tensor]:
    if img_size.shape != (len(x), 2):
        raise ValueError("img_size must be [N, 2]")
    count = len(anchors) // 2
    heads = _by_anchor(x[:, count:] if iou_aware else x, count, class_num)
    confidence = heads[..., 4].sigmoid()
    if iou_aware:
        confidence = confidence ** (1 - iou_aware_factor) * x[:, :count].sigmoid() ** iou_aware_factor
    extent = img_size.view(len(x), 1, 1, 1, 2).flip(-1).to(x.dtype)
    boxes = _predicted_boxes(heads, x.new_tensor(anchors).view(-1, 2), downsample_ratio, scale_x_y)
    low, high = boxes[..., :2] * extent, boxes[..., 2:] * extent
    boxes = torch.cat([low.clamp(min=0), high.minimum(extent - 1)] if clip_bbox else [low, high], -1)
    scores = confidence[..., None] * heads[..., 5:].sigmoid()
    ignored = (confidence < conf_thresh)[..., None]
    return boxes.masked_fill(ignored, 0).flatten(1, 3), scores.masked_fill(ignored, 0).flatten(1, 3)


def _true_boxes(draw: Draw, count: int) -> np.ndarray:
    """Centres and sizes, each about as large as some anchor. One in five is padding."""
    args = draw.args
    anchors = np.resize(args.anchors, (max(len(args.anchors) // 2, 1), 2))
    # Mostly the anchors of this layer, since the others' boxes add nothing to its loss.
    chosen = draw.rng.choice([*range(len(anchors)), *list(args.anchor_mask) * 4], count) % len(anchors)
    size = (
        anchors[chosen]
        * draw.rng.uniform(0.75, 1.3, (count, 2))
        / max(length(args.x, 2) * args.downsample_ratio, 1)
    )
    boxes = np.hstack([draw.rng.uniform(0.02, 0.98, (count, 2)), np.minimum(size, 1)])
    boxes[4::5] = 0
    return boxes


def _cross_entropy(logits: Tensor, target: Tensor) -> Tensor:
    return F.binary_cross_entropy_with_logits(logits, target, reduction="none")


@api(
    "vision.ops.yolo_loss",
    x=strictly(-1.5, 1.5)
    .but(own_edges={"large_logits": between(-110, 110).draw})
    .because("No overlap says whether the confidence of a box with a NaN corner is ignored."),
    gt_box=four_columns(_true_boxes),
    gt_label=small_integers(lambda a: a.class_num),
    gt_score=strictly(0.2, 1),
    narrowed=reasons.PLACES,
)
def yolo_loss(
    x: Tensor,
    gt_box: Tensor,
    gt_label: Tensor,
    anchors: Any,
    anchor_mask: Any,
    class_num: int,
    ignore_thresh: float,
    downsample_ratio: int,
    gt_score: Tensor | None,
    use_label_smooth: bool,
    scale_x_y: float,
) -> Tensor:
    side = x.shape[2]
    if x.shape[3] != side or gt_box.shape != (len(x), gt_label.shape[1], 4):
        raise ValueError("x must be square, and gt_box [N, B, 4]")
    if side == 0 and gt_box.numel():
        raise ValueError("each true box must lie in a cell, and the grid has none")
    heads = _by_anchor(x, len(anchor_mask), class_num)
    anchors, mask = x.new_tensor(anchors).view(-1, 2), torch.tensor(anchor_mask)
    real = (gt_box[..., 2:] > 0).all(-1)
    predicted = _predicted_boxes(heads.detach(), anchors[mask], downsample_ratio, scale_x_y)
    overlaps = iou(predicted[..., None, :], corners(*gt_box.split(2, -1))[:, None, None, None])
    ignored = ((overlaps > ignore_thresh) & real[:, None, None, None]).any(-1)

    # Each true box belongs to the anchor of the most similar size, which may be another layer's.
    in_pixels = gt_box[..., 2:] * (side * downsample_ratio)
    best = iou(corners(0, in_pixels[:, :, None]), corners(0, anchors)).argmax(-1)
    image, box, layer = ((best[..., None] == mask) & real[..., None]).nonzero(as_tuple=True)
    centre, size = gt_box[image, box].split(2, -1)
    cell = (centre * side).long()
    place = image, layer, cell[:, 1], cell[:, 0]
    matched = heads[place]
    score = x.new_ones(len(image)) if gt_score is None else gt_score[image, box]

    location = _cross_entropy(matched[:, :2], centre * side - cell)
    location = location + (matched[:, 2:4] - (in_pixels[image, box] / anchors[mask[layer]]).log()).abs()
    # GluonCV's cap, without which both targets of a two-class problem would be 1/2.
    smoothing = min(1 / class_num, 1 / 40) if use_label_smooth else 0
    classes = F.one_hot(gt_label[image, box].long(), class_num).to(x.dtype) * (1 - 2 * smoothing) + smoothing
    per_box = location.sum(1) * (2 - size.prod(1)) + _cross_entropy(matched[:, 5:], classes).sum(1)

    confidence = heads[..., 4]
    positive = torch.zeros_like(confidence).index_put(place, score)
    negative = torch.where(ignored, 0, -F.logsigmoid(-confidence))
    objectness = torch.where(positive > 0, -F.logsigmoid(confidence) * positive, negative)
    return objectness.sum((1, 2, 3)).index_add(0, image, per_box * score)
