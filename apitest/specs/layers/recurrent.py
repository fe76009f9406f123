"""Recurrent cells, and the layers that run them over a sequence."""

from collections.abc import Callable
from typing import Any

from apitest.inputs.domains import moderate
from apitest.inputs.draw import Domain, Draw, Limits
from apitest.specs.helpers.layer_parts import check_ranks, inner_dropout
from apitest.specs.helpers.shape_arguments import length
from apitest.specs.objects import Own
from apitest.specs.toolkit import F, Got, NoReference, Tensor, api, option, torch

State = Any
"""A tensor, or a pair of them for an LSTM."""
_DIRECTIONS = {"forward": 1, "bidirect": 2, "bidirectional": 2}


def _steps(draw: Draw) -> int:
    return length(draw.args.inputs, 0 if draw.args.time_major else 1)


def _lengths(draw: Draw) -> Any:
    """The first sequence is whole, and all others are padded."""
    lengths = draw.rng.integers(1, max(_steps(draw), 2), draw.size)
    lengths[0] = _steps(draw)
    return lengths


_CELL: dict[str, Any] = {"inputs": moderate, "states": moderate}
_SEQUENCES: dict[str, Any] = {
    "inputs": moderate,
    "initial_states": moderate,
    "sequence_length": Domain(_lengths, smooth=False, limits=lambda draw: Limits.of_length(_steps(draw))),
}


def _each(change: Callable[..., Tensor], *states: State) -> State:
    return change(*states) if torch.is_tensor(states[0]) else tuple(map(change, *states))


class _Cell:
    gates = 1

    def __init__(
        self, own: Own, input_size: int, hidden_size: int, attributes: Any, width: int, suffix: str
    ) -> None:
        """`width` is that of the output. A layer of several cells ends each parameter's name in `suffix`."""
        if hidden_size <= 0:
            raise RuntimeError("Paddle's own check asks for a positive hidden_size")
        if any(attribute is False for attribute in attributes[:2]):
            raise NoReference("the docstring does not say what a cell without one of its weights computes")
        rows, (weight_ih, weight_hh, bias_ih, bias_hh) = self.gates * hidden_size, attributes
        self.weight_ih = own.parameter(f"weight_ih{suffix}", [rows, input_size], weight_ih)
        self.weight_hh = own.parameter(f"weight_hh{suffix}", [rows, width], weight_hh)
        self.bias_ih = own.optional(f"bias_ih{suffix}", [rows], bias_ih)
        self.bias_hh = own.optional(f"bias_hh{suffix}", [rows], bias_hh)
        self.hidden_size, self.width = hidden_size, width

    def zeros(self, inputs: Tensor) -> State:
        return inputs.new_zeros(len(inputs), self.hidden_size)

    def sums(self, inputs: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor]:
        check_ranks(inputs, 2)
        return F.linear(inputs, self.weight_ih, self.bias_ih), F.linear(hidden, self.weight_hh, self.bias_hh)

    def forward(self, inputs: Tensor, states: State = None) -> tuple[Tensor, State]:
        return self.step(inputs, self.zeros(inputs) if states is None else states)

    def step(self, inputs: Tensor, states: State) -> tuple[Tensor, State]:
        raise NotImplementedError


@api("nn.SimpleRNNCell", **_CELL)
class SimpleRNNCell(_Cell):
    def __init__(
        self,
        own: Own,
        input_size: int,
        hidden_size: int,
        weight_ih_attr: Any,
        weight_hh_attr: Any,
        bias_ih_attr: Any,
        bias_hh_attr: Any,
        activation: str,
        suffix: str = "",
    ) -> None:
        attributes = weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
        super().__init__(own, input_size, hidden_size, attributes, hidden_size, suffix)
        self.activation = option({"tanh": torch.tanh, "relu": torch.relu}, activation)

    def step(self, inputs: Tensor, states: State) -> tuple[Tensor, State]:
        hidden = self.activation(torch.add(*self.sums(inputs, states)))
        return hidden, hidden


@api("nn.GRUCell", **_CELL)
class GRUCell(_Cell):
    gates = 3

    def __init__(
        self,
        own: Own,
        input_size: int,
        hidden_size: int,
        weight_ih_attr: Any,
        weight_hh_attr: Any,
        bias_ih_attr: Any,
        bias_hh_attr: Any,
        suffix: str = "",
    ) -> None:
        attributes = weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
        super().__init__(own, input_size, hidden_size, attributes, hidden_size, suffix)

    def step(self, inputs: Tensor, states: State) -> tuple[Tensor, State]:
        (x_reset, x_keep, x_new), (h_reset, h_keep, h_new) = (
            s.chunk(3, -1) for s in self.sums(inputs, states)
        )
        keep = (x_keep + h_keep).sigmoid()
        hidden = keep * states + (1 - keep) * (x_new + (x_reset + h_reset).sigmoid() * h_new).tanh()
        return hidden, hidden


@api("nn.LSTMCell", **_CELL)
class LSTMCell(_Cell):
    gates = 4

    def __init__(
        self,
        own: Own,
        input_size: int,
        hidden_size: int,
        weight_ih_attr: Any,
        weight_hh_attr: Any,
        bias_ih_attr: Any,
        bias_hh_attr: Any,
        proj_size: int,
        suffix: str = "",
        projection_name: str = "weight_ho",
    ) -> None:
        if not 0 <= proj_size < hidden_size:
            raise ValueError("proj_size must be smaller than hidden_size")
        attributes = weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
        super().__init__(own, input_size, hidden_size, attributes, proj_size or hidden_size, suffix)
        shape = [hidden_size, proj_size]
        self.projection = own.optional(projection_name, shape, weight_hh_attr if proj_size else False)

    def zeros(self, inputs: Tensor) -> State:
        return inputs.new_zeros(len(inputs), self.width), inputs.new_zeros(len(inputs), self.hidden_size)

    def step(self, inputs: Tensor, states: State) -> tuple[Tensor, State]:
        hidden, memory = states
        admit, keep, new, emit = torch.add(*self.sums(inputs, hidden)).chunk(4, -1)
        memory = keep.sigmoid() * memory + admit.sigmoid() * new.tanh()
        hidden = emit.sigmoid() * memory.tanh()
        if self.projection is not None:
            hidden = hidden @ self.projection
        return hidden, (hidden, memory)


class _Batch:
    """Which steps of one call's sequences are padding."""

    def __init__(self, inputs: Tensor, lengths: Tensor, time_major: bool, got: Got) -> None:
        check_ranks(inputs, 3)
        self.time_axis = 0 if time_major else 1
        self.is_valid = None
        """[time, batch]."""
        self.theirs = inputs.new_zeros(0)
        """Paddle's outputs at the padding."""
        if lengths is None:
            return
        if lengths.shape != (inputs.shape[1 - self.time_axis],):
            raise ValueError("sequence_length must have the shape [batch_size]")
        self.is_valid = torch.arange(inputs.shape[self.time_axis])[:, None] < lengths
        if got and got[0].shape[:2] == inputs.shape[:2]:
            self.theirs = got[0].movedim(self.time_axis, 0)[~self.is_valid]

    def _padded_step(self, cell: Any, inputs: Tensor, state: State, is_valid: Tensor) -> tuple[Tensor, State]:
        """The docstrings leave the outputs at padding open: zeros, the cell's outputs, or those times 0."""
        if not self.theirs.any():
            output, new = cell.step(inputs.where(is_valid, 0), state)
            output = output.where(is_valid, 0)
        else:
            output, new = cell.step(inputs, state)
            output = output if self.theirs.nan_to_num(0).any() else output * is_valid
        return output, _each(lambda after, before: after.where(is_valid, before), new, state)

    def run(self, cell: Any, inputs: Tensor, state: State, is_reverse: bool) -> tuple[Tensor, State]:
        steps = inputs.unbind(self.time_axis)
        state, outputs = cell.zeros(steps[0]) if state is None else state, list(steps)
        for time in reversed(range(len(steps))) if is_reverse else range(len(steps)):
            if self.is_valid is None:
                outputs[time], state = cell.step(steps[time], state)
            else:
                outputs[time], state = self._padded_step(
                    cell, steps[time], state, self.is_valid[time, :, None]
                )
        return torch.stack(outputs, self.time_axis), state

    def run_each_way(self, cells: Any, inputs: Tensor, states: Any) -> tuple[Tensor, tuple[State, ...]]:
        """The second cell, if there is one, runs backward."""
        runs = enumerate(zip(cells, states, strict=True))
        outputs, finals = zip(*[self.run(cell, inputs, state, way == 1) for way, (cell, state) in runs])
        return torch.cat(outputs, -1), finals


@api("nn.RNN", **_SEQUENCES)
class RNN:
    def __init__(self, own: Own, cell: Any, is_reverse: bool, time_major: bool) -> None:
        self.cell, self.is_reverse, self.time_major = own.sublayer("cell", cell), is_reverse, time_major

    def forward(
        self, inputs: Tensor, initial_states: State = None, sequence_length: Tensor = None, got: Got = None
    ) -> tuple[Tensor, State]:
        batch = _Batch(inputs, sequence_length, self.time_major, got)
        return batch.run(self.cell, inputs, initial_states, self.is_reverse)


@api("nn.BiRNN", **_SEQUENCES)
class BiRNN:
    def __init__(self, own: Own, cell_fw: Any, cell_bw: Any, time_major: bool) -> None:
        self.cells = own.sublayer("cell_fw", cell_fw), own.sublayer("cell_bw", cell_bw)
        self.time_major = time_major

    def forward(
        self, inputs: Tensor, initial_states: Any = None, sequence_length: Tensor = None, got: Got = None
    ) -> tuple[Tensor, Any]:
        batch = _Batch(inputs, sequence_length, self.time_major, got)
        return batch.run_each_way(self.cells, inputs, initial_states or (None, None))


def _drops_between_layers(a: Any) -> bool:
    return a.training and a.num_layers != 1 and a.dropout != 0


def _declare_stack(name: str, make_cell: Any) -> None:
    @api(name, random=_drops_between_layers, **_SEQUENCES)
    class Stack:
        def __init__(
            self,
            own: Own,
            input_size: int,
            hidden_size: int,
            num_layers: int,
            direction: str,
            time_major: bool,
            dropout: float,
            weight_ih_attr: Any,
            weight_hh_attr: Any,
            bias_ih_attr: Any,
            bias_hh_attr: Any,
            activation: str | None = None,
            proj_size: int = 0,
        ) -> None:
            attributes = weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
            self.ways = ways = option(_DIRECTIONS, direction)
            # First, so that a documented name that stands for a projection is what the finding says.
            second, width = ("weight_ih_l0_reverse", input_size) if ways == 2 else ("weight_ih_l1", proj_size)
            if proj_size and own.has(second):
                own.tensor(second, [make_cell.gates * hidden_size, width])
            self.layers = []
            for depth in range(num_layers):
                size = ways * (proj_size or hidden_size) if depth else input_size
                cells = []
                for way in range(ways):
                    extra: dict[str, Any] = {"suffix": f"_l{depth}_reverse" if way else f"_l{depth}"}
                    if make_cell is SimpleRNNCell:
                        extra["activation"] = activation
                    if make_cell is LSTMCell:
                        holder = "cell" if ways == 1 else "cell_bw" if way else "cell_fw"
                        extra |= {"proj_size": proj_size, "projection_name": f"{depth}.{holder}.weight_ho"}
                    cells.append(make_cell(own, size, hidden_size, *attributes, **extra))
                self.layers.append(cells)
            self.time_major, self.dropout, self.training = time_major, dropout, own.training

        def forward(
            self,
            inputs: Tensor,
            initial_states: State = None,
            sequence_length: Tensor = None,
            got: Got = None,
        ) -> tuple[Tensor, State]:
            batch, count = _Batch(inputs, sequence_length, self.time_major, got), len(self.layers) * self.ways
            states = [None] * count if initial_states is None else _unstacked(initial_states, count)
            finals: list[State] = []
            for depth, cells in enumerate(self.layers):
                if depth:
                    inputs = inner_dropout(inputs, self.dropout, self.training)
                inputs, last = batch.run_each_way(cells, inputs, states[len(finals) :][: self.ways])
                finals += last
            return inputs, _each(lambda *parts: torch.stack(parts), *finals)


def _unstacked(states: State, count: int) -> list[Any]:
    cells = list(states) if torch.is_tensor(states) else list(zip(*states, strict=True))
    if len(cells) != count:
        raise ValueError("there must be one initial state for each layer and direction")
    return cells


_declare_stack("nn.SimpleRNN", SimpleRNNCell)
_declare_stack("nn.GRU", GRUCell)
_declare_stack("nn.LSTM", LSTMCell)
