"""`paddle.inference`: make a predictor of a saved model, with all of its optimisations or fewer."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any, Protocol

import paddle
from paddle import inference

from apitest.cases.case import Case
from apitest.core.tensors import HostTensor
from apitest.inputs.draw import Slot
from apitest.inputs.generate import Inputs
from apitest.runners.base import Runner
from apitest.runners.paddle_tensors import from_paddle
from apitest.settings import Settings

GPU_POOL_MB = 100
_ANNOUNCED_PASS = re.compile(rb"Running PIR pass \[(\w+)\]")
_NO_OPTIMISATIONS = {
    # Without these a model cannot run, or means something else.
    "add_shadow_output_after_dead_parameter_pass",
    "delete_quant_dequant_linear_op_pass",
    "delete_weight_dequant_linear_op_pass",
    "params_sync_among_devices_pass",
    "replace_fetch_with_shadow_output_pass",
    # This only chooses oneDNN's kernels, which `Tuning.onednn` is for.
    "onednn_placement_pass",
}
_NEEDS_A_CONCAT = "conv_concat_activation_onednn_fuse_pass"
"""Building its patterns takes two thirds of the time in which a predictor is made."""


@dataclass(frozen=True)
class Tuning:
    """How a predictor differs from the default one."""

    deleted: frozenset[str] = frozenset()
    onednn: bool = True


DEFAULT = Tuning()


@dataclass(frozen=True)
class Runs:
    """How often a predictor runs. Before the last run it gets other values, as a deployed one does."""

    count: int = 1
    changes_all: bool = False
    """Whether all inputs then differ. Otherwise only the first does, and the others stand for weights."""

    @classmethod
    def two(cls, settings: Settings) -> "Runs":
        # All inputs of a user's own model are data.
        return cls(2, changes_all=settings.values == "all" or bool(settings.model))

    def halved(self, case: Case, weights: Collection[Slot] = ()) -> list[Slot]:
        """The inputs that an earlier run gets at half their values."""
        fed = [slot for slot in case.source.scalable_slots() if slot not in weights]
        return fed if self.changes_all else [slot for slot in fed if slot is case.slots[0]]

    def earlier(self, case: Case, inputs: Inputs, weights: Collection[Slot] = ()) -> list[list[HostTensor]]:
        """The tensors of each run before the last."""
        return [with_halved(inputs, self.halved(case, weights)).tensors for _ in range(1, self.count)]


ONE_RUN = Runs()


class Model:
    """A saved model, held in memory so that a process that is killed leaves no file."""

    def __init__(self, program: Path, weights: Path | None) -> None:
        self._program = program.read_bytes()
        self._weights = weights.read_bytes() if weights else None

    def predictor(self, device: str, tuning: Tuning = DEFAULT) -> Any:
        idle = set() if b'.concat"' in self._program else {_NEEDS_A_CONCAT}
        with self.config(device) as config:
            config.disable_glog_info()
            if not tuning.onednn:
                # Older versions have only the older name.
                getattr(config, "disable_onednn", config.disable_mkldnn)()
            for name in tuning.deleted | idle:
                for spelling in spellings_of(name):
                    config.delete_pass(spelling)
            return inference.create_predictor(config)

    @contextmanager
    def config(self, device: str) -> Iterator[Any]:
        # Only the older format of program can be loaded from memory.
        with temporary_model_files() as (program, weights):
            program.write_bytes(self._program)
            if self._weights is not None:
                weights.write_bytes(self._weights)
            config = inference.Config(str(program), str(weights))
            if device == "gpu":
                config.enable_use_gpu(GPU_POOL_MB, 0)  # A worker sees one GPU.
            yield config


@contextmanager
def temporary_model_files() -> Iterator[tuple[Path, Path]]:
    """Paths for a program and its weights."""
    directory = _own_directory(os.getpid())
    try:
        yield Path(directory.name, "model.json"), Path(directory.name, "model.pdiparams")
    finally:
        for file in Path(directory.name).iterdir():
            file.unlink()


@cache
def _own_directory(pid: int) -> TemporaryDirectory[str]:
    """One for each process, removed as it exits: to remove a directory can take longer than a case."""
    return TemporaryDirectory(prefix="apitest-model-")


@cache
def optimisations(device: str) -> tuple[str, ...]:
    """The default predictor's optional passes, in order. Paddle lists them nowhere but in its log."""
    with temporary_model_files() as (program, _):
        paddle.base.core.serialize_pir_program(paddle.pir.Program(), str(program))
        empty = Model(program, None)
    with empty.config(device) as config, _captured_stderr() as log:
        inference.create_predictor(config)
        log.seek(0)
        names = [name.decode().replace("mkldnn", "onednn") for name in _ANNOUNCED_PASS.findall(log.read())]
    return tuple(name for name in dict.fromkeys(names) if name not in _NO_OPTIMISATIONS)


class PredictorRunner(Runner, Protocol):
    with_weights: bool
    """Whether it saves some of a line's tensors as weights."""

    @property
    def model(self) -> Model | None:
        """Of the last run. None if it could not be saved."""

    def weights(self, case: Case) -> list[Slot]:
        """The tensors that it saves with the model."""

    def tuned(self, tuning: Tuning, runs: Runs) -> "PredictorRunner":
        """A runner with a new predictor, which gives the result of the last of its runs."""

    def end_case(self) -> None:
        """Frees its predictor."""


def plain(device: str) -> Tuning:
    return Tuning(frozenset(optimisations(device)), onednn=False)


def dense(inputs: Inputs) -> Inputs:
    """A predictor takes no strides, and has no backward pass."""
    tensors = [replace(tensor, strides=None, offset=0) for tensor in inputs.tensors]
    return replace(inputs, tensors=tensors, upstream=None)


def with_halved(inputs: Inputs, slots: list[Slot]) -> Inputs:
    indices = {slot.index for slot in slots}
    return inputs.changed(
        lambda index, tensor: (
            tensor.holding(tensor.dtype.round(tensor.values * 0.5)) if index in indices else tensor
        )
    )


def predict(predictor: Any, tensors: dict[str, Any]) -> list[Any]:
    """`tensors` are by name."""
    return list(predictor.run([tensors[name] for name in predictor.get_input_names()]))


def copied_out(result: Any) -> HostTensor:
    """A result lies in the predictor's own memory, which its next run overwrites."""
    tensor = from_paddle(result)
    return tensor.holding(tensor.values.copy())


def spellings_of(name: str) -> set[str]:
    """Some passes were renamed, so the name that deletes one depends on the version of Paddle."""
    return {name, name.replace("onednn", "mkldnn")}


@contextmanager
def _captured_stderr() -> Iterator[IO[bytes]]:
    with TemporaryFile() as log:
        original = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            yield log
        finally:
            os.dup2(original, 2)
            os.close(original)
