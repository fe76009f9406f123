import os
from functools import cache

import pytest

from apitest.cli.main import main
from apitest.config.parser import parse
from apitest.config.suites import suites
from apitest.corpus.calls import elements, read_calls
from apitest.corpus.mutate import Mutator
from apitest.corpus.probe import Probe
from apitest.corpus.slim import slim, structure, traits
from tests.support import check

probe = cache(Probe)
MATMUL = 'paddle.matmul(Tensor([2, 3],"float32"), Tensor([3, 4],"float32"))'
LAYER = (
    'x = Tensor([2, 3],"float32"); w = Tensor([3, 4],"float32"); b = Tensor([4],"float32"); '
    "(x @ w).tanh() + b.expand([2, 4])"
)


def mutants(kind, line):
    return list(Mutator(kind, probe()).mutants([parse(line)]))


def shapes(lines):
    return {tuple(tensor.shape for tensor in parse(line).tensors()) for line in lines}


def test_tied_sizes_become_zero_together():
    assert shapes(mutants("zero_size", MATMUL)) == {((0, 3), (3, 4)), ((2, 0), (0, 4)), ((2, 3), (3, 0))}


def test_a_size_in_a_list_follows_its_axis():
    assert 'paddle.expand(Tensor([1, 0],"int64"), list[2,0,], )' in mutants(
        "zero_size", 'paddle.expand(Tensor([1, 3],"int64"), [2, 3])'
    )


def test_invalid_calls_are_dropped_and_sizes_equal_by_chance_are_untied():
    assert shapes(mutants("zero_size", 'paddle.argmax(Tensor([3, 3],"float32"), axis=0)')) == {((3, 0),)}
    assert mutants("big_tensor", 'paddle.reshape(Tensor([6],"float32"), [2, 3])') == []


def test_big_tensors_just_pass_two_to_the_31_and_stay_tied():
    found = mutants("big_tensor", MATMUL)
    assert len(found) == 3
    for line in found:
        left, right = parse(line).tensors()
        assert 2**31 < max(left.size, right.size) < 2**31 + 100 and left.shape[1] == right.shape[0]


def test_a_result_that_fits_no_machine_is_not_made():
    assert mutants("big_tensor", 'paddle.diag(Tensor([3],"float32"))') == []
    assert elements(parse(mutants("big_tensor", "paddle.ones([2, 3])")[0])) > 2**31


def test_dtypes_change_in_tensors_and_arguments_alike():
    assert mutants("dtype", 'paddle.sum(Tensor([2],"int32"), dtype="int32")') == [
        'paddle.sum(Tensor([2],"int64"), dtype="int64", )'
    ]
    found = [parse(line).tensors() for line in mutants("dtype", MATMUL)]
    assert [(a.dtype, b.dtype) for a, b in found] == [
        (name,) * 2 for name in ("float16", "bfloat16", "float64")
    ]


def test_strided_mutants_are_transposed_or_gapped_and_pass():
    found = mutants("strided", 'paddle.exp(Tensor([2, 3],"float32"))')
    assert [parse(line).tensors()[0].strides for line in found] == [(1, 2), (6, 2)]
    assert [check(line).category for line in found] == ["pass", "pass"]
    assert mutants("strided", 'paddle.exp(Tensor([],"float32"))') == []


def test_slim_drops_only_what_shows_nothing_new():
    lines = [
        'paddle.sum(Tensor([20, 30],"float32"), 1)',
        'paddle.sum(Tensor([2, 3],"float32"), 1)',
        'paddle.sum(Tensor([2, 3],"int64"), 1)',
        'paddle.sum(Tensor([2, 3, 4],"float32"), 1)',
        'paddle.sum(Tensor([2, 3, 4],"int64"), -1)',
        'paddle.prod(Tensor([20, 30],"float32"), 1)',
    ]
    assert slim((line, parse(line)) for line in lines) == [lines[1], *lines[4:]]


def test_slim_loses_no_trait_of_a_real_set():
    def shown(calls):
        return {(structure(call), trait) for call in calls for trait in traits(call)}

    calls = dict(read_calls(map(str, suites()["families"] + suites()["docstrings"])))
    kept = slim(calls.items())
    assert len(kept) < len(calls) and shown(calls[line] for line in kept) == shown(calls.values())


def test_bad_lines_are_located(tmp_path, capsys):
    file, output = tmp_path / "configs.txt", tmp_path / "slim.txt"
    file.write_text(f"{MATMUL}\npaddle.abs(\n{MATMUL}\n{LAYER}\n")
    assert main(["slim", str(file), "-o", str(output)]) == 0
    assert output.read_text() == f"{MATMUL}\n{LAYER}\n" and "configs.txt:2:12" in capsys.readouterr().err


@pytest.mark.parametrize("command", [["slim"], ["mutate", "--kind", "dtype"]])
@pytest.mark.parametrize("output", ["configs.txt", "folder/../configs.txt", "soft.out", "hard.out"])
def test_the_output_replaces_no_input(tmp_path, capsys, command, output):
    file = tmp_path / "configs.txt"
    file.write_text(f"{MATMUL}\n{MATMUL}\n")
    (tmp_path / "folder").mkdir()
    (tmp_path / "soft.out").symlink_to(file)
    (tmp_path / "hard.out").hardlink_to(file)
    assert main([*command, str(tmp_path / "*.txt"), "-o", str(tmp_path / output)]) == 2
    assert (
        file.read_text() == f"{MATMUL}\n{MATMUL}\n" and "would replace the input" in capsys.readouterr().err
    )


def test_a_programs_sizes_change_in_all_statements():
    found = mutants("zero_size", LAYER)
    assert shapes(found) == {((0, 3), (3, 4), (4,)), ((2, 0), (0, 4), (4,)), ((2, 3), (3, 0), (0,))}
    assert any("list[2,0,]" in line for line in found)
    found = mutants("big_tensor", LAYER)
    assert len(found) == 3 and all(elements(parse(line)) > 2**31 for line in found)


def test_a_programs_dtypes_and_strides_change():
    dtypes = [{tensor.dtype for tensor in parse(line).tensors()} for line in mutants("dtype", LAYER)]
    assert dtypes == [{"float16"}, {"bfloat16"}, {"float64"}]
    assert [check(line).category for line in mutants("strided", LAYER)] == ["pass", "pass"]
    assert mutants("strided", 'Tensor([2, 3],"float32").exp().view([6])') == []


def test_a_program_is_dropped_if_a_later_call_is_invalid_or_too_big():
    assert shapes(mutants("zero_size", 'Tensor([2, 3],"float32").exp().argmax(0)')) == {((2, 0),)}
    assert mutants("big_tensor", 'x = Tensor([3],"float32"); paddle.outer(x, x).sum()') == []


def test_a_crash_of_paddle_costs_only_the_check_of_one_mutant(monkeypatch):
    def crash_when_empty(x, name=None):
        return x if x.size else os.abort()

    monkeypatch.setattr("paddle.erf", crash_when_empty)
    mutator = Mutator("zero_size", Probe())
    found = list(mutator.mutants(map(parse, ['paddle.erf(Tensor([5],"float32")).exp()', LAYER])))
    assert len(found) == 4 and mutator.counts == {"unchecked": 1, "checked": 3}


def test_slim_tells_programs_apart_by_structure_and_not_by_names():
    lines = [
        'x = Tensor([20],"float32"); y = x.exp(); y * x',
        'a = Tensor([5],"float32"); b = a.exp(); b * a',
        'x = Tensor([5],"float32"); y = x.exp(); y * y',
        'x = Tensor([5],"float32"); y = x.exp(); y * x, y',
        'x = Tensor([5],"float32",stop_gradient=True); y = x.exp(); y * x',
    ]
    assert slim((line, parse(line)) for line in lines) == lines[1:]


@pytest.mark.parametrize("command", [["slim"], ["mutate", "--kind", "dtype", "--unchecked"], ["coverage"]])
def test_input_without_a_line_is_a_usage_error(tmp_path, command):
    (tmp_path / "empty.txt").write_text("# nothing\n")
    assert main([*command, str(tmp_path / "empty.txt")]) == 2
    assert main([*command, str(tmp_path / "absent.txt")]) == 2
