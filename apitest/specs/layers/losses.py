"""Losses and distances."""

from itertools import pairwise
from typing import Any

from apitest.config.call import TensorSpec
from apitest.inputs.draw import Slot
from apitest.specs.helpers.layer_parts import borrowed, layer
from apitest.specs.helpers.loss_common import check_same_shape, reduced
from apitest.specs.nn.loss_classes import adaptive_log_softmax_with_loss, hsigmoid_loss
from apitest.specs.nn.loss_margins import triplet_margin_with_distance_loss
from apitest.specs.objects import Own
from apitest.specs.toolkit import F, Tensor, api, torch


def _check_cosine_margin(a: Any) -> None:
    if not -1 <= a.margin <= 1:
        raise ValueError("the margin must lie between -1 and 1")


for _name, _function in {
    "BCELoss": "binary_cross_entropy",
    "CrossEntropyLoss": "cross_entropy",
    "HingeEmbeddingLoss": "hinge_embedding_loss",
    "KLDivLoss": "kl_div",
    "L1Loss": "l1_loss",
    "MSELoss": "mse_loss",
    "MultiLabelMarginLoss": "multi_label_margin_loss",
    "MultiLabelSoftMarginLoss": "multi_label_soft_margin_loss",
    "MultiMarginLoss": "multi_margin_loss",
    "NLLLoss": "nll_loss",
    "PoissonNLLLoss": "poisson_nll_loss",
    "SoftMarginLoss": "soft_margin_loss",
}.items():
    layer(_function, f"nn.{_name}", inputs="input label")
layer("smooth_l1_loss", "nn.SmoothL1Loss", "nn.HuberLoss", inputs="input label")
layer("binary_cross_entropy_with_logits", "nn.BCEWithLogitsLoss", inputs="logit label")
layer("gaussian_nll_loss", "nn.GaussianNLLLoss", inputs="input label variance")
layer("margin_ranking_loss", "nn.MarginRankingLoss", inputs="input other label")
layer(
    "cosine_embedding_loss",
    "nn.CosineEmbeddingLoss",
    inputs="input1 input2 label",
    check=_check_cosine_margin,
)
layer("triplet_margin_loss", "nn.TripletMarginLoss", inputs="input positive negative")
layer("ctc_loss", "nn.CTCLoss", inputs="log_probs labels input_lengths label_lengths norm_by_times")
layer("rnnt_loss", "nn.RNNTLoss", inputs="input label input_lengths label_lengths")
layer("cosine_similarity", "nn.CosineSimilarity", inputs="x1 x2")
layer("pairwise_distance", "nn.PairwiseDistance", inputs="x y", aliases={"x1": "x", "x2": "y"})


@api("nn.TripletMarginWithDistanceLoss", **borrowed("triplet_margin_with_distance_loss"))
class TripletMarginWithDistanceLoss:
    def __init__(self, own: Own, distance_function: Any, margin: float, swap: bool, reduction: str) -> None:
        self.distance = distance_function and own.sublayer("distance_function", distance_function).forward
        self.margin, self.swap, self.reduction = margin, swap, reduction

    def forward(self, input: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
        if self.distance is None:
            settings = self.margin, self.swap, self.reduction
            return triplet_margin_with_distance_loss(input, positive, negative, *settings)
        check_same_shape(input, positive, negative)
        far = self.distance(input, negative)
        if self.swap:
            far = torch.minimum(far, self.distance(positive, negative))
        return reduced(F.relu(self.distance(input, positive) - far + self.margin), self.reduction)


def _nodes_of_a_custom_tree(arguments: dict[str, Any]) -> dict[str, Any]:
    return {"weight": Slot(0, TensorSpec((arguments.get("num_classes", 1), 1), "float32"))}


@api("nn.HSigmoidLoss", **borrowed("hsigmoid_loss", _nodes_of_a_custom_tree))
class HSigmoidLoss:
    def __init__(
        self,
        own: Own,
        feature_size: int,
        num_classes: int,
        weight_attr: Any,
        bias_attr: Any,
        is_custom: bool,
        is_sparse: bool,
    ) -> None:
        nodes = num_classes if is_custom else num_classes - 1
        self.weight = own.parameter("weight", [nodes, feature_size], weight_attr)
        self.bias = own.optional("bias", [nodes, 1], bias_attr)
        self.num_classes, self.is_custom, self.is_sparse = num_classes, is_custom, is_sparse

    def forward(self, input: Tensor, label: Tensor, path_table: Tensor, path_code: Tensor) -> Tensor:
        if self.is_custom != (path_table is not None):
            raise ValueError("paths must be given with is_custom, and only with it")
        return hsigmoid_loss(
            input, label, self.num_classes, self.weight, self.bias, path_table, path_code, self.is_sparse
        )


@api(
    "nn.AdaptiveLogSoftmaxWithLoss",
    **borrowed("adaptive_log_softmax_with_loss", lambda given: {"cutoffs": [given.get("n_classes", 1)]}),
)
class AdaptiveLogSoftmaxWithLoss:
    def __init__(
        self,
        own: Own,
        in_features: int,
        n_classes: int,
        cutoffs: list[int],
        weight_attr: Any,
        bias_attr: Any,
        div_value: float,
        head_bias: bool,
    ) -> None:
        self.ends = [*cutoffs, n_classes]
        if not cutoffs or any(start >= stop for start, stop in pairwise([0, *self.ends])):
            raise ValueError("the cutoffs must increase, and lie between 1 and n_classes - 1")
        head_size = cutoffs[0] + len(cutoffs)
        self.head = own.parameter("head_weight", [in_features, head_size], weight_attr)
        self.bias = own.optional("head_bias", [head_size], bias_attr if head_bias else False)
        self.tails = []
        for cluster, (start, stop) in enumerate(pairwise(self.ends)):
            width = int(in_features // div_value ** (cluster + 1))
            project = own.parameter(f"tail_weights.{cluster}.0", [in_features, width], weight_attr)
            expand = own.parameter(f"tail_weights.{cluster}.1", [width, stop - start], weight_attr)
            self.tails.append([project, expand])

    def forward(self, input: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
        return adaptive_log_softmax_with_loss(input, label, self.head, self.tails, self.ends, self.bias)
