"""Scripts that run Paddle's predictor."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

from apitest.config.saved_model import SavedModel
from apitest.core.tensors import HostTensor
from apitest.inputs.draw import Slot
from apitest.modes.culprit import ONEDNN, SAVING, UNOPTIMISED
from apitest.runners.exported import first_tensors, weights_of
from apitest.runners.predictor import GPU_POOL_MB, Runs, optimisations, spellings_of
from apitest.triage.repro.evidence import Evidence
from apitest.triage.repro.peers import compiled_shapes
from apitest.triage.repro.script import DYGRAPH, Script, Side
from apitest.triage.repro.source import Block, indented


class _PredictorScript(Script):
    @cached_property
    def leaves(self) -> list[Slot]:
        return []

    def input(self, slot: Slot, tensor: HostTensor) -> str:
        return super().input(slot, replace(tensor, strides=None, offset=0))

    def configuration(self) -> Block:
        """What follows the making of `config`, with the cure as a comment."""
        block = [f"config.enable_use_gpu({GPU_POOL_MB}, 0)"] if self.settings.device == "gpu" else []
        culprit = self.found["figures"].get("culprit")
        if culprit == ONEDNN:
            block.append("# It passes with:\n# config.disable_onednn()")
        elif culprit not in (None, SAVING, UNOPTIMISED):
            names = sorted(spelling for name in culprit.split(" + ") for spelling in spellings_of(name))
            block += ["# It passes with:", *[f"# config.delete_pass({name!r})" for name in names]]
        return [*block, "config.disable_glog_info()"]

    def running(self, names: dict[Slot, str], weights: Collection[Slot] = ()) -> Block:
        """From `predictor` and the dict `tensors` to `results`."""
        block = []
        if self.found["figures"].get("runs", 1) > 1:
            halved = [names[slot] for slot in Runs.two(self.settings).halved(self.case, weights)]
            block = [
                "earlier = {name: tensor.clone() for name, tensor in tensors.items()}  # For a first run.",
                *[f"earlier[{name!r}] = earlier[{name!r}] * 0.5" for name in halved],
                "predictor.run([earlier.pop(name) for name in predictor.get_input_names()])",
            ]
        return [*block, "results = predictor.run([tensors[name] for name in predictor.get_input_names()])"]


class Exported(_PredictorScript):
    is_graph = True

    def subject(self) -> Side:
        return Side("inference", "deployed")

    def baseline(self) -> Side | None:
        return DYGRAPH

    def definitions(self) -> list[Block]:
        slots = self.variables.passed
        weights = weights_of(self.case, bool(self.found["figures"].get("weights")))
        names = {slot: f"weight_{at}" if slot in weights else f"input_{at}" for at, slot in enumerate(slots)}
        fed = [slot for slot in slots if slot not in weights]
        arguments = [f"self.{name}" if slot in weights else name for slot, name in names.items()]
        model = [
            "class Model(paddle.nn.Layer):",
            f"    def forward({', '.join(['self', *[names[slot] for slot in fed]])}):",
            f"        return call({', '.join(arguments)})",
        ]
        outcome, options = self.evidence.outcome, ""
        if outcome and outcome.figures.get("unused_inputs"):
            options = ", skip_prune_program=True"
        body = [
            "model = Model()",
            *[f'model.add_sublayer("{layer}_", {layer})' for layer in self.variables.layers.first_calls],
            *[f'model.register_buffer("{names[s]}", {names[s]})' for s in slots if s in weights],
            "specs = [",
            *indented([self._spec(slot, names[slot]) for slot in fed]),
            "]",
            "with tempfile.TemporaryDirectory() as directory:",
            f'    paddle.jit.save(model, f"{{directory}}/model", specs{options})',
            '    config = paddle.inference.Config(f"{directory}/model.json", f"{directory}/model.pdiparams")',
            *indented(self.configuration()),
            "    predictor = paddle.inference.create_predictor(config)",
            *self._first_run(weights, names),
            f"tensors = dict({', '.join(f'{names[slot]}={names[slot]}' for slot in fed)})",
            *self.running(names, weights),
            # A call may write to its input, whose memory the predictor's result can share.
            *self._returning(", ".join(f"{name}.clone()" for name in names.values())),
        ]
        return [model, [f"def deployed({', '.join(names.values())}):", *indented(body)]]

    def _spec(self, slot: Slot, name: str) -> str:
        shape = compiled_shapes(self)[slot.index] if self.settings.dynamic_shapes else slot.shape
        return f'paddle.static.InputSpec({list(shape)}, "{slot.dtype.name}", "{name}", stop_gradient=True),'

    def _first_run(self, weights: list[Slot], names: dict[Slot, str]) -> Block:
        if not (self.thorough and (tensors := first_tensors(self.case, self.evidence.inputs, weights))):
            return []
        block = ["first = {}  # The predictor runs on the line's own shapes first."]
        for slot, name in names.items():
            if slot not in weights:
                tensor = self.framework.tensor(self.arrays, f"first_{name}", tensors[slot.index], None)
                block.append(f'first["{name}"] = {tensor}')
        return [*block, "predictor.run([first[name] for name in predictor.get_input_names()])"]

    def _counting(self, parameters: str) -> Block:
        """The predictor may lose a result, and raise nothing."""
        if not (self.thorough and self.found["symptom"] == "error"):
            return []
        return [
            f"saved = sum(map(paddle.is_tensor, {self.framework.flattened(f'call({parameters})')}))",
            "if len(results) != saved:",
            '    raise ValueError(f"the predictor gave {len(results)} results, and {saved} were saved")',
        ]

    def _returning(self, parameters: str) -> Block:
        proof = self.evidence.proof
        if proof is None and self.found["symptom"] != "unwritten":
            return [*self._counting(parameters), "return results"]
        nested = proof.expected if proof else self.evidence.outcome
        if nested and list(nested.outputs or {}) == ["out"]:
            return ["return results[0]"]
        return [
            "# The predictor gives a flat list. Nest it as dygraph's results are.",
            f"like, results = call({parameters}), iter(results)",
            "return paddle.utils.map_structure(lambda t: next(results) if paddle.is_tensor(t) else t, like)",
        ]


class Saved(_PredictorScript):
    def subject(self) -> Side:
        return Side("inference", "optimised")

    def baseline(self) -> Side | None:
        return Side("plain", "plain")

    def call_definition(self) -> Block:
        return []

    def definitions(self) -> list[Block]:
        settings = self.settings
        assert settings.model
        saved = SavedModel.read(settings.model)
        weights = saved.weights_file(settings.model, settings.weights) or ""
        start = f"config = paddle.inference.Config({settings.model!r}, {weights!r})"
        deleted = sorted(
            spelling for name in optimisations(settings.device) for spelling in spellings_of(name)
        )
        plain = [
            start,
            *[line for line in self.configuration() if not line.startswith("#")],
            "config.disable_onednn()",
            "for name in (",
            *indented([f"{name!r}," for name in deleted]),
            "):",
            "    config.delete_pass(name)",
        ]
        predict = [
            "predictor = paddle.inference.create_predictor(config)",
            f"tensors = dict(zip({list(saved.inputs)!r}, inputs))",
            *self.running(dict(zip(self.case.slots, saved.inputs))),
            "return results",
        ]
        ending = "return predict(config, inputs)"
        return [
            ["def predict(config, inputs):", *indented(predict)],
            ["def optimised(*inputs):", *indented([start, *self.configuration(), ending])],
            ["def plain(*inputs):", *indented([*plain, ending])],
        ]


def inference(evidence: Evidence, thorough: bool) -> Script:
    return (Saved if evidence.settings.model else Exported)(evidence, thorough)
