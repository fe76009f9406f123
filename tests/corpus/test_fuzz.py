import signal
from itertools import islice

import pytest

from apitest.config.call import TensorSpec
from apitest.config.names import apis_of
from apitest.config.parser import parse
from apitest.config.program import refs_in
from apitest.core.errors import UsageError
from apitest.corpus.fuzz.calls import CallGenerator
from apitest.corpus.fuzz.documentation import described
from apitest.corpus.fuzz.generator import Generator, Request
from apitest.corpus.fuzz.invalid import InvalidCallGenerator
from apitest.corpus.fuzz.programs import ProgramGenerator
from apitest.corpus.fuzz.targets import targets_of
from apitest.corpus.fuzz.ties import keeps_ties
from apitest.corpus.probe import Probe
from tests.support import check


@pytest.fixture(scope="module")
def probe():
    return Probe()


def made(probe, count, kind=CallGenerator, given=(), **request):
    generator = kind(Request(given=tuple(map(parse, given)), **request), probe)
    return list(islice(generator.lines(), count))


def names_for(probe, pattern):
    return {name for target in targets_of(Request((pattern,)), probe.catalog) for name in target.names}


def test_a_name_stands_for_all_forms_of_its_api(probe):
    assert names_for(probe, "clamp") >= {"paddle.clip", "paddle.Tensor.clip_", "paddle.Tensor.clamp"}
    assert names_for(probe, "conv2d") == {"paddle.conv2d", "paddle.nn.functional.conv2d"}
    assert names_for(probe, "rfft") == {"paddle.fft.rfft"}


def test_a_misspelt_name_gets_the_nearest(probe):
    with pytest.raises(UsageError, match=r"matches no API. Did you mean paddle.cumsum\?"):
        names_for(probe, "cumsun")


def test_one_api_is_varied_in_every_way(probe):
    lines = made(probe, 300, patterns=("cumsum",))
    assert len(set(lines)) == 300
    tensors = [parse(line).tensors()[0] for line in lines]
    assert {len(tensor.shape) for tensor in tensors} >= {0, 1, 2, 3, 4}
    assert {tensor.dtype for tensor in tensors} >= {"float32", "float64", "int32", "int64"}
    assert any(not t.size for t in tensors) and any(t.size > 4000 for t in tensors)
    assert any(tensor.strides for tensor in tensors)
    for spelling in ("paddle.cumsum(", "Tensor.cumsum(", "cumsum_(", "dim=", "input=", "out=", "dtype="):
        assert any(spelling in line for line in lines), spelling
    assert all(probe.outcome(program) for program in map(parse, lines) if program.lone_call)


def test_the_seed_decides_the_lines(probe):
    first, again, other = (made(probe, 20, patterns=("flip",), seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_choices_are_read_from_annotations_and_docstrings():
    import paddle

    docs = described(paddle.nn.functional.interpolate)
    assert {"nearest", "bicubic", "area"} <= set(docs["mode"].choices) and "NHWC" in docs[
        "data_format"
    ].choices
    assert docs["x"].aliases == ("input",) and "uint8" in docs["x"].dtypes


def test_what_only_torch_takes_is_left_out(probe):
    unbatched = 'paddle.nn.functional.conv2d(Tensor([2, 5, 5],"float32"), Tensor([3, 2, 2, 2],"float32"))'
    generator = CallGenerator(Request(("conv2d",)), probe)
    assert not generator.checks.passes(parse(unbatched).lone_call)
    assert generator.checks.passes(parse(unbatched.replace("[2, 5", "[1, 2, 5")).lone_call)


def test_sizes_that_are_equal_in_every_seed_stay_equal():
    def call(rows, ids):
        return parse(
            f'paddle.geometric.segment_sum(data=Tensor({rows},"float32"), ids=Tensor({ids},"int64"))'
        ).lone_call

    seeds = [call([3, 3], [3]), call([5, 2], [5])]
    assert keeps_ties(seeds[0], call([7, 3], [7]), seeds) and keeps_ties(
        seeds[0], call([3, 4, 2], [3]), seeds
    )
    assert not keeps_ties(seeds[0], call([3, 3], [1]), seeds)


def test_it_finds_a_bug_that_no_seed_shows(probe):
    seed = 'paddle.full_like(Tensor([2],"int64"), 3)'
    assert check(seed).category == "pass"
    lines = [line for line in made(probe, 150, given=[seed]) if str(2**53 + 1) in line]
    assert any(check(line).category == "paddle_accuracy" for line in lines)


@pytest.fixture(scope="module")
def programs(probe):
    return made(probe, 150, ProgramGenerator, ops=4)


def test_programs_are_connected_and_waste_no_call(programs):
    for program in map(parse, programs):
        calls = program.calls()
        assert len(calls) == 4
        parts = []
        for name, call in calls.items():
            own = {name, *(ref.name for ref in refs_in(call))}
            parts = [part for part in parts if not part & own] + [own.union(*(p for p in parts if p & own))]
        assert len(parts) == 1
        used = {ref.name for value in (*calls.values(), program.results) for ref in refs_in(value)}
        assert all(name in used or call.api.endswith("_") for name, call in calls.items())
    apis = {api for line in programs for api in apis_of(line)}
    assert len(apis) > 120 and apis >= {"paddle.matmul", "paddle.Tensor.__setitem__", "paddle.transpose"}


def test_programs_call_only_the_apis_that_are_named(probe):
    lines = made(probe, 20, ProgramGenerator, ops=3, patterns=("tanh", "matmul"))
    assert len(lines) == 20
    assert all("tanh" in api or "matmul" in api for line in lines for api in apis_of(line))


def test_a_given_program_is_changed_and_keeps_its_calls(probe):
    given = 'x = Tensor([4, 5],"float32"); m = x.max(-1, keepdim=True); return paddle.exp(x - m)'
    lines = made(probe, 30, ProgramGenerator, given=[given])
    assert all(set(apis_of(given)) <= set(apis_of(line)) for line in lines)
    assert len({len(apis_of(line)) for line in lines}) > 1
    assert len({parse(line).inputs()["x"] for line in lines} - {TensorSpec((4, 5), "float32")}) > 2


class Counting(Generator):
    def attempt(self):
        if self.number == 1:
            signal.raise_signal(signal.SIGSEGV)
        return parse(f"paddle.arange({min(self.number, 3)})")


def test_a_crash_costs_one_attempt_and_the_lines_end_when_none_is_new():
    assert list(Counting(Request()).lines()) == [f"paddle.arange({n}, )" for n in (0, 2, 3)]


def test_a_mistake_in_a_generator_is_not_hidden():
    class Mistaken(Generator):
        def attempt(self):
            return {}["missing"]

    with pytest.raises(RuntimeError, match="KeyError: 'missing'"):
        next(Mistaken(Request()).lines())


def test_a_class_has_one_turn_for_all_its_methods(probe):
    called = [apis_of(line)[-1] for line in made(probe, 40, patterns=("Gamma", "cumsum"))]
    methods = [api for api in called if "Gamma" in api]
    assert 10 <= len(methods) <= 25 and len(set(methods)) > 4


def test_a_layers_tensors_do_not_broadcast_as_an_operators_do(probe):
    for line in made(probe, 30, patterns=("CosineEmbeddingLoss",)):
        *inputs, label = parse(line).tensors()
        assert inputs[0].shape == inputs[-1].shape and label.shape in (inputs[0].shape[:-1], (1,)), line


def test_a_layers_labels_keep_their_dtype(probe):
    seed = 'paddle.nn.HSigmoidLoss(3, 5)(Tensor([4, 3],"float32"), Tensor([4, 1],"int64"))'
    dtypes = {t.dtype for line in made(probe, 30, given=[seed]) for t in parse(line).tensors()}
    assert "float64" in dtypes and "int32" not in dtypes


def test_a_real_tensor_gets_no_complex_mean(probe):
    line = 'paddle.nn.initializer.Normal(complex(1.0,1.0))(Tensor([40, 15],"{}"))'
    assert probe.outcome(parse(line.format("complex64")), must_judge=True)
    assert not probe.outcome(parse(line.format("float32")), must_judge=True)


@pytest.mark.parametrize(
    "line",
    [
        'paddle.nn.GRU(4, 5)(Tensor([2, 3, 4],"float32"), None, Tensor([1],"int64"))',
        'paddle.nn.SpectralNorm(list[2,3,])(Tensor([2, 3, 1],"float32"))',
        'paddle.nn.RNNTLoss()(Tensor([1, 5, 4, 6],"float32"), Tensor([1, 3],"int32"), Tensor([1],"int32"), '
        'Tensor([],"int32"))',
    ],
)
def test_shapes_that_a_layers_docstring_rules_out_are_refused(probe, line):
    assert "shape" in probe.refusal(parse(line))


def test_a_constructor_takes_the_options_that_its_docstring_lists(probe):
    seed = 'paddle.nn.Conv2D(3, 4, 3)(Tensor([2, 3, 5, 5],"float32"))'
    layers = [parse(line).lone_call.args[0] for line in made(probe, 40, given=[seed])]
    modes = {layer.kwargs.get("padding_mode", "zeros") for layer in layers}
    assert len(modes) > 2 and modes <= {"zeros", "reflect", "replicate", "circular"}


def test_a_wrong_argument_may_be_a_constructors(probe):
    lines = made(probe, 3, InvalidCallGenerator, patterns=("AdamW",), invalid=True)
    assert len(lines) == 3 and all(probe.refusal(parse(line)) for line in lines)
