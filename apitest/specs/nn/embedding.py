"""Dense layers, and the layers that look up or encode ids."""

from typing import Any

from apitest.inputs.domains import as_number, below, between, small_integers
from apitest.inputs.draw import Domain, Draw, Limits, Slot
from apitest.specs.toolkit import F, Tensor, api, torch, widened


@api("nn.functional.linear")
def linear(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    if not torch.is_tensor(x):
        raise TypeError("x must be a tensor")
    out = widened(x) @ widened(weight)
    return (out if bias is None else out + bias).to(x.dtype)


@api("compat.nn.functional.linear")
def linear_as_in_torch(input: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return linear(input, weight.t(), bias)


@api("nn.functional.bilinear")
def bilinear(x1: Tensor, x2: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    if (*x1.shape, *x2.shape) != (len(x1), weight.shape[1], len(x1), weight.shape[2]):
        raise ValueError("x1 and x2 do not fit each other or the weight")
    out = (widened(x1) @ widened(weight) * x2).sum(-1).T
    return (out if bias is None else out + bias).to(x1.dtype)


def _ids(draw: Draw) -> Any:
    """Rows of the table, among them a repeated one and the padding."""
    rows = max((*draw.args.weight.shape, 1)[0], 1)
    ids = below(rows).draw(draw).reshape(-1)
    if draw.size > 2:
        ids[-1] = ids[0]
    if draw.size > 1 and (padding_idx := getattr(draw.args, "padding_idx", None)) is not None:
        ids[1] = padding_idx % rows
    return ids


ids = Domain(_ids, smooth=False).indexing(lambda draw: draw.args.weight.shape[0])


@api("nn.functional.embedding_renorm_", x=ids, mutates=("weight",))
def embedding_renorm(x: Tensor, weight: Tensor, max_norm: float, norm_type: float) -> Tensor:
    with torch.no_grad():
        used = x.unique().long()
        rows = widened(weight[used])
        norms = torch.linalg.vector_norm(rows, norm_type, 1, keepdim=True)
        weight[used] = torch.where(norms > max_norm, rows * (max_norm / norms), rows).to(weight.dtype)
    return weight


@api("nn.functional.embedding", x=ids, mutates=lambda a: ("weight",) if getattr(a, "max_norm", None) else ())
def embedding(
    x: Tensor,
    weight: Tensor,
    padding_idx: int | None,
    sparse: bool,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
) -> Tensor:
    rows, width = weight.shape
    if rows and not -rows <= (padding_idx or 0) < rows:
        raise ValueError("padding_idx is out of range")
    if max_norm:
        embedding_renorm(x, weight, max_norm, norm_type)
    flat = x.flatten().long()
    out = widened(weight).index_select(0, flat)
    if scale_grad_by_freq and out.requires_grad:
        uses = flat.bincount()[flat, None]
        out.register_hook(lambda gradient: gradient / uses)
    if padding_idx is not None and rows:
        out = out.masked_fill((flat == padding_idx % rows)[:, None], 0)
    return out.reshape(*x.shape, width).to(weight.dtype)


def _class_count(draw: Draw) -> int | None:
    """None where the largest id decides it."""
    count = getattr(draw.args, "num_classes", -1)
    count = draw.values(count).max(initial=1) if isinstance(count, Slot) else count
    return count if count > 0 else None


def _classes(draw: Draw) -> Any:
    return below(_class_count(draw) or 7).draw(draw)


@api(
    "nn.functional.one_hot",
    x=Domain(_classes, smooth=False).indexing(_class_count),
    num_classes=as_number(between(4, 9)),
    exact=True,
)
def one_hot(x: Tensor, num_classes: int) -> Tensor:
    return F.one_hot(x.long(), num_classes).float()


def _longest(a: Any) -> int:
    return a.maxlen if isinstance(a.maxlen, int) and a.maxlen > 0 else 6


@api(
    "nn.functional.sequence_mask",
    x=small_integers(lambda a: _longest(a) + 1, low=lambda a: a.x.size < 3),
    maxlen=as_number(between(6, 9)),
    constants={"x": "It holds lengths, and the mask is piecewise constant in them."},
    exact=True,
)
def sequence_mask(x: Tensor, maxlen: int | None, dtype: Any) -> Tensor:
    if maxlen is None or maxlen < 0:
        maxlen = int(x.max()) if x.numel() else 0
    return (torch.arange(maxlen) < x[..., None]).to(dtype)


def _parent_limits(draw: Draw) -> Limits | None:
    """The parents of the first step are never followed."""
    return Limits.of_index(draw.shape[-1]) if draw.ndim and draw.shape[0] > 1 else None


@api(
    "nn.functional.gather_tree",
    parents=below(lambda a: (1, *a.parents.shape)[-1]).but(limits=_parent_limits),
    exact=True,
)
def gather_tree(ids: Tensor, parents: Tensor) -> Tensor:
    if ids.ndim != 3 or ids.shape != parents.shape:
        raise ValueError("ids and parents must both be [max_time, batch_size, beam_size]")
    out, beams = torch.empty_like(ids), torch.arange(ids.shape[2]).expand(ids.shape[1:])
    for step in reversed(range(len(ids))):
        out[step], beams = ids[step].gather(1, beams), parents[step].gather(1, beams).long()
    return out
