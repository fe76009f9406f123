"""A directory of stored outcomes: one numpy archive, with no pickle, for each call and profile."""

import contextlib
import hashlib
import io
import json
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import combinations, compress, islice
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from apitest.cases.case import Case
from apitest.config.printer import format_program
from apitest.core.dtypes import DTYPES
from apitest.core.errors import UsageError
from apitest.core.json_file import read_versioned
from apitest.core.outcome import Failure, Outcome, Output
from apitest.core.tensors import HostTensor
from apitest.inputs.generate import ORDINARY, Inputs

FORMAT = 1
RUNNER = "recorded"
_MANIFEST = "recording.json"
_MOST_GUESSES = 256
_SIGNS_OF_DAMAGE = (OSError, EOFError, zipfile.BadZipFile, ValueError, KeyError, TypeError, AttributeError)
_FACTS = {"paddle", "device", "seed", "amp", "backward", "values", "static"}
_FIRST_PROFILES = """
    zeros zeros_in_others same_zeros zero_rows ties nan nan_in_others same_nan inf inf_in_others
    same_inf minus_inf_rows near_100 huge tiny offset outside_domain extreme_integers all_zeros
    grid_on_borders large_logits large_powers last_differs negative_indices none_differs saturated
    zero_column
""".split()
"""Those of the first release, whose entries do not list the profiles of their case."""


class Unusable(Exception):
    """The recording holds nothing that these inputs could be compared with."""

    def __init__(self, symptom: str, message: str) -> None:
        super().__init__(message)
        self.symptom = symptom


class Recording:
    def __init__(self, directory: str | None) -> None:
        if not directory:
            raise UsageError("The record and replay modes need --recording DIR.")
        self.directory = Path(directory)

    def facts(self) -> dict[str, Any]:
        """What it was recorded with."""
        facts = read_versioned(
            self.directory / _MANIFEST, "recording", FORMAT, lambda found: set(found) == {"format", *_FACTS}
        )
        del facts["format"]
        return facts

    def begin(self, facts: dict[str, Any]) -> None:
        """Makes the directory, or joins a recording that is being made in the same way."""
        try:
            if not (self.directory / _MANIFEST).exists():
                self.directory.mkdir(parents=True, exist_ok=True)
                _write_whole(self.directory / _MANIFEST, json.dumps({"format": FORMAT, **facts}).encode())
        except OSError as error:
            raise UsageError(f"Cannot record in {self.directory}: {error.strerror}.") from error
        if other := [f"{name} {value}" for name, value in self.facts().items() if facts[name] != value]:
            raise UsageError(
                f"{self.directory} was recorded with {', '.join(other)}. Name another --recording."
            )

    @contextlib.contextmanager
    def attempt(self, case: Case, inputs: Inputs) -> Iterator[None]:
        """Leaves a mark if the process dies, so that a crash is told apart from a line that was left out."""
        mark = self._path(case, inputs.profile).with_suffix(".unfinished")
        mark.parent.mkdir(exist_ok=True)
        mark.touch()
        try:
            yield
        finally:
            mark.unlink(missing_ok=True)

    def store(self, case: Case, inputs: Inputs, outcome: Outcome) -> None:
        arrays: dict[str, Any] = {}

        def described(result: Output | None) -> Any:
            if not isinstance(result, HostTensor):
                return result
            arrays[name := str(len(arrays))] = result.values
            return {
                "array": name,
                "dtype": result.dtype.name,
                "sparse": result.sparse,
                "python": result.python,
            }

        outputs, gradients = outcome.outputs, outcome.gradients
        header = {
            "format": FORMAT,
            "config": format_program(case.program),
            "profile": inputs.profile,
            "profiles": case.source.edge_profiles(),
            "inputs": _inputs_digest(inputs, _differentiable(case)),
            "differentiable": _differentiable(case),
            "upstream": _upstream_digest(inputs, outcome) if gradients else None,
            "outputs": outputs and {path: described(output) for path, output in outputs.items()},
            # By position, since parameters are renamed between Paddle's versions.
            "gradients": gradients and [described(gradient) for gradient in gradients.values()],
            "choices": {
                name: {path: described(output) for path, output in choice.items()}
                for name, choice in outcome.choices.items()
            },
            "failure": outcome.failure and asdict(outcome.failure),
            "changed_inputs": outcome.changed_inputs,
        }
        archive = io.BytesIO()
        np.savez(archive, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
        _write_whole(self._path(case, inputs.profile), archive.getbuffer())

    def predates(self, case: Case, profile: str) -> bool:
        """Whether the case had no such profile when it was recorded."""
        with np.load(self._path(case, ORDINARY), allow_pickle=False) as archive:
            return profile not in json.loads(archive["header"].tobytes()).get("profiles", _FIRST_PROFILES)

    def load(self, case: Case, inputs: Inputs) -> tuple[Outcome, list[bool]]:
        """The outcome, and which inputs wanted a gradient when it was recorded. Raises Unusable."""
        path = self._path(case, inputs.profile)
        try:
            with np.load(path, allow_pickle=False) as archive:
                header = json.loads(archive["header"].tobytes())
                if header["format"] != FORMAT or header["profile"] != inputs.profile:
                    raise ValueError("it has another format or profile")
                wanted = _recorded_differentiable(header, case, inputs)
                outcome = _outcome(header, archive, case, wanted or [])
            upstream = header["upstream"]
        except FileNotFoundError:
            if not path.with_suffix(".unfinished").exists():
                raise Unusable("not-recorded", f"{self.directory} has no record of this call") from None
            message = "The recording process crashed in this call, or was stopped and not resumed."
            crashed = Outcome(RUNNER, failure=Failure(f"{RUNNER} forward", "error", message))
            return crashed, _differentiable(case)
        except _SIGNS_OF_DAMAGE as error:
            raise Unusable("damaged", f"{path} is damaged ({error}). Record this call again.") from None
        if wanted is None or (upstream and inputs.upstream and upstream != _upstream_digest(inputs, outcome)):
            raise Unusable(
                "other-inputs",
                "The inputs drawn here are not the recorded ones: apitest, numpy, a plugin or one of "
                "Paddle's defaults differs between the two runs.",
            )
        return outcome, wanted

    def _path(self, case: Case, profile: str) -> Path:
        key = f"{profile} {format_program(case.program)}".encode(errors="replace")
        name = hashlib.blake2b(key, digest_size=16).hexdigest()
        return self.directory / name[:2] / f"{name[2:]}.npz"


def _outcome(header: dict[str, Any], archive: Any, case: Case, differentiable: list[bool]) -> Outcome:
    def restored(entry: Any) -> Any:
        if entry is None or isinstance(entry, str):
            return entry
        values, dtype = archive[entry["array"]], DTYPES[entry["dtype"]]
        values = values.astype(dtype.storage, casting="equiv", copy=False)
        return HostTensor(values, dtype, sparse=entry["sparse"], python=entry["python"])

    outcome = Outcome(RUNNER, changed_inputs=list(header["changed_inputs"]))
    if header["outputs"] is not None:
        outcome.outputs = {path: restored(entry) for path, entry in header["outputs"].items()}
    if header["gradients"] is not None:
        names = dict.fromkeys(slot.name for slot in compress(case.slots, differentiable))
        outcome.gradients = dict(zip(names, map(restored, header["gradients"])))
    for name, choice in header.get("choices", {}).items():
        outcome.choices[name] = {path: restored(entry) for path, entry in choice.items()}
    if failure := header["failure"]:
        step = failure["stage"].rpartition(" ")[2]
        outcome.failure = Failure(
            f"{RUNNER} {step}", failure["kind"], failure["message"], failure.get("statement")
        )
    return outcome


def _digest(tensors: Iterable[HostTensor], *more: object) -> str:
    digest = hashlib.sha256(repr(more).encode())
    for tensor in tensors:
        digest.update(repr((tensor.dtype.name, tensor.values.shape, tensor.sparse)).encode())
        digest.update(np.ascontiguousarray(tensor.values).reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def _differentiable(case: Case) -> list[bool]:
    return [bool(slot.differentiable) for slot in case.slots]


def _inputs_digest(inputs: Inputs, differentiable: list[bool]) -> str:
    return _digest(inputs.tensors, inputs.seed, differentiable)


def _recorded_differentiable(header: dict[str, Any], case: Case, inputs: Inputs) -> list[bool] | None:
    """None if the inputs are not the recorded ones."""
    stated = header.get("differentiable")
    guesses = [stated] if stated is not None else islice(_with_more_constants(header, case), _MOST_GUESSES)
    return next((guess for guess in guesses if _inputs_digest(inputs, guess) == header["inputs"]), None)


def _with_more_constants(header: dict[str, Any], case: Case) -> Iterator[list[bool]]:
    """The first release put this only in the digest, and took fewer gradients than are taken now."""
    params = list(dict.fromkeys(slot.param for slot in case.slots if slot.differentiable))
    for count in dict.fromkeys([0, len(params), *range(len(params))]):
        for constants in combinations(params, count):
            guess = [bool(slot.differentiable) and slot.param not in constants for slot in case.slots]
            if header["gradients"] is None or len(header["gradients"]) == sum(guess):
                yield guess


def _upstream_digest(inputs: Inputs, outcome: Outcome) -> str:
    """The first outputs that ask fix the upstream gradients, so a replay gets the recorded ones."""
    assert inputs.upstream
    return _digest(inputs.upstream(outcome.outputs or {}).values())


def _write_whole(path: Path, content: bytes | memoryview) -> None:
    """No reader, and no kill, ever finds half a file."""
    partial = path.with_name(f".{uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    except OSError:
        partial.unlink(missing_ok=True)
        raise
