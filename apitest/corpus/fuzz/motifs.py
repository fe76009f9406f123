"""The structures that compilers and inference passes get wrong. Each adds a call or two after a value."""

from collections.abc import Callable
from typing import NamedTuple

from apitest.config.call import Call, TensorSpec
from apitest.config.operators import GETITEM, METHODS, SETITEM
from apitest.config.program import Ref
from apitest.corpus.fuzz.arguments import refactored
from apitest.corpus.fuzz.subscripts import basic_subscript
from apitest.corpus.fuzz.vocabulary import Word
from apitest.corpus.fuzz.writer import Writer

Choose = Callable[[str], Word]
"""Picks a word of one of `GROUPS`."""

GROUPS = {
    "elementwise": ("unary", "arithmetic"),
    "activation": ("activations",),
    "reduction": ("reductions",),
    "layer": ("pooling", "normalisation", "resampling", "rearrangement"),
    "movement": ("reshaping", "slicing", "joining"),
    "binary": ("add", "subtract", "multiply", "divide", "maximum", "minimum"),
    "common": (
        "exp",
        "square",
        "sqrt",
        "abs",
        "tanh",
        "sigmoid",
        "scale",
        "clip",
        "relu",
        "gelu",
        "silu",
        "softmax",
    ),
    "plain reduction": ("sum", "mean", "max", "min", "logsumexp"),
    "product": ("matmul", "linear"),
    "convolution": ("conv2d",),
}
"""By the names of families of declarations, or of operations."""
_CONSTANTS = (0.0, 1.0, -1.0, 2.0, 0.5, 3.0)


def _call(api: str, *args: object, **kwargs: object) -> Call:
    return Call(api, args, kwargs)


def _of_group(group: str) -> Callable[[Writer, Choose, Ref], object]:
    return lambda writer, choose, value: writer.apply(choose(group), value)


def _convolution(writer: Writer, choose: Choose, value: Ref) -> None:
    """Passes fuse it with the call after it, or change the layout of both."""
    if len(writer.draft.tensors[value.name].shape) == 4:
        writer.apply(choose("convolution"), value)


def _product(writer: Writer, choose: Choose, value: Ref) -> None:
    """With a weight that has the batch axes, or lacks them."""
    random, spec = writer.random, writer.draft.tensors[value.name]
    if len(spec.shape) < 2 or random.random() < 0.4:
        writer.apply(choose("product"), value)
        return
    *batch, _, inner = spec.shape
    weight = TensorSpec((*random.choice([batch, ()]), inner, random.choice((2, 3, 4, 8))), spec.dtype)
    if random.random() < 0.2:
        writer.draft.add(_call("paddle.matmul", value, value, transpose_y=True))
    else:
        writer.draft.add(_call("paddle.matmul", value, weight))


def _rearranged(writer: Writer, choose: Choose, value: Ref) -> Ref | None:
    random, shape = writer.random, writer.draft.tensors[value.name].shape
    if len(shape) > 1 and random.random() < 0.5:
        order = random.sample(range(len(shape)), len(shape))
        return writer.draft.add(_call("paddle.transpose", value, order))
    return writer.draft.add(_call("paddle.reshape", value, refactored(random, shape)))


def _rearranged_product(writer: Writer, choose: Choose, value: Ref) -> None:
    if moved := _rearranged(writer, choose, value):
        writer.random.choice([_product, _product, _convolution])(writer, choose, moved)


def _reduce_and_broadcast(writer: Writer, choose: Choose, value: Ref) -> None:
    random, rank = writer.random, len(writer.draft.tensors[value.name].shape)
    if rank:
        axes = random.choice([-1, random.sample(range(rank), random.randint(1, rank))])
        api = choose("plain reduction").templates[0].call.api
        if reduced := writer.draft.add(_call(api, value, axis=axes, keepdim=True)):
            writer.apply(choose("binary"), value, reduced)


def _repeat(writer: Writer, choose: Choose, value: Ref) -> None:
    """The same call again, which a pass will compute only once."""
    draft = writer.draft
    call = draft.calls.get(value.name)
    if call and not draft.has_writes and (again := draft.add(call)):
        writer.apply(choose("binary"), value, again)


def _second_use(writer: Writer, choose: Choose, value: Ref) -> None:
    """As in a residual connection."""
    tensors = writer.draft.tensors
    earlier = [name for name, spec in tensors.items() if spec == tensors[value.name] and name != value.name]
    if earlier:
        writer.apply(choose("binary"), value, Ref(writer.random.choice(earlier)))


def _constant(writer: Writer, choose: Choose, value: Ref) -> None:
    random, spec = writer.random, writer.draft.tensors[value.name]
    shape = list(random.choice([spec.shape, spec.shape[-1:], ()]))
    call = _call("paddle.full", shape, random.choice(_CONSTANTS), spec.dtype)
    constant = writer.draft.add(call, may_be_constant=True)
    if constant and not writer.apply(choose("binary"), value, constant):
        writer.draft.remove_constant()


def _with_number(writer: Writer, choose: Choose, value: Ref) -> None:
    operator = writer.random.choice(("add", "mul", "mul", "rsub", "truediv", "pow"))
    writer.draft.add(_call(f"{METHODS}__{operator}__", value, writer.random.choice(_CONSTANTS)))


def _cast(writer: Writer, choose: Choose, value: Ref) -> None:
    """There and back is no identity, though a pass may think so."""
    dtype = writer.draft.tensors[value.name].dtype
    other = writer.random.choice(("float64", "float32", "float16", "bfloat16", "int32", "bool"))
    if (cast := writer.draft.add(_call("paddle.cast", value, other))) and other not in ("float32", "float64"):
        writer.draft.add(_call("paddle.cast", cast, dtype))


def _write(writer: Writer, choose: Choose, value: Ref) -> None:
    """A view sees a write to its base and the reverse; a copy does not. Both are returned."""
    random, draft = writer.random, writer.draft
    if value.name not in draft.calls:
        return
    kind = random.random()
    is_view = kind < 0.6
    if kind < 0.4:
        twin = draft.add(_call(GETITEM, value, basic_subscript(random, draft.tensors[value.name].shape)))
    elif is_view:
        twin = _rearranged(writer, choose, value)
    else:
        twin = draft.add(_call(random.choice(("paddle.assign", "paddle.clone")), value))
    if not twin:
        return
    target = random.choice([value, twin])
    spec = draft.tensors[target.name]
    # A graph refuses an in-place API on a view.
    if is_view or (spec.shape and random.random() < 0.6):
        call = _call(SETITEM, target, basic_subscript(random, spec.shape), 5.0)
    else:
        call = _call(
            f"{METHODS}{random.choice(('add_', 'subtract_'))}", target, TensorSpec(spec.shape, spec.dtype)
        )
    if written := draft.add(call, may_be_constant=True):
        pair = [name for name in (value.name, twin.name, written.name) if name in draft.tensors]
        draft.unused = [name for name in draft.unused if name not in pair] + random.sample(pair, 2)
        draft.returned += pair


class Motif(NamedTuple):
    weight: int
    calls: int
    """The most that it adds."""
    write: Callable[[Writer, Choose, Ref], object]


MOTIFS = (
    Motif(22, 1, _of_group("any")),
    Motif(8, 1, _of_group("elementwise")),
    Motif(8, 1, _of_group("activation")),
    Motif(10, 1, _of_group("common")),
    Motif(4, 1, _of_group("binary")),
    Motif(3, 1, _of_group("reduction")),
    Motif(10, 1, _of_group("layer")),
    Motif(3, 1, _of_group("movement")),
    Motif(8, 1, _convolution),
    Motif(7, 1, _product),
    Motif(4, 1, _rearranged),
    Motif(3, 1, _second_use),
    Motif(3, 1, _with_number),
    Motif(3, 2, _rearranged_product),
    Motif(4, 2, _reduce_and_broadcast),
    Motif(2, 2, _repeat),
    Motif(2, 2, _constant),
    Motif(2, 2, _cast),
    Motif(4, 2, _write),
)
PLAIN_MOTIFS = (Motif(1, 1, _of_group("any")),)
"""For programs that are to call only some APIs."""
