"""Properties of the parser on program lines."""

import ast
import random
import time

import pytest

from apitest.config.call import TensorSpec
from apitest.config.names import apis_of
from apitest.config.operators import BINARY, METHODS, PREFIX
from apitest.config.parser import MAX_STATEMENTS, ParseError, parse
from apitest.config.printer import format_program
from apitest.config.program import Ref

T = 'Tensor([2, 3],"float32")'
PLAIN = (
    "1",
    "-2",
    "0.5",
    "None",
    "True",
    '"a"',
    "[1, 2]",
    "(0,)",
    "...",
    "2**3",
    "float32",
    "1j",
    "-math.inf",
)
TENSORS = (T, 'Tensor([],"int64",stop_gradient=True)', "Tensor((3,), 'bool')")
DAMAGE = (
    *"()[],;=.:\"'\\-+*~<@ 9xé\0",
    "",
    "**",
    "return ",
    "Tensor",
    ".T",
    "lambda",
    "x = ",
    "tuple(",
    "1e999",
)


def tensor_expression(chance, names, depth):
    if depth == 0:
        return chance.choice([*names, *names, *TENSORS])
    inner, other = (tensor_expression(chance, names, chance.randrange(depth)) for _ in range(2))
    plain, symbol = chance.choice(PLAIN), chance.choice(list(BINARY))
    return chance.choice(
        [
            f"({inner} {symbol} {other})",
            f"({plain}{symbol}{inner})",
            f"{chance.choice(list(PREFIX))}({inner})",
            f"{inner}.{chance.choice(['T', 'shape', 'abs()', f'sum({plain})', f'add(y={other})'])}",
            f"{inner}[{chance.choice(['0', '1:', '::-1, None', other, f':{other}', '0,'])}]",
            f"[{inner}, {other}][1]",
            f"{chance.choice(['paddle.f', 'F.g', 'own', 'paddle.Sizes', 'myTensor'])}({inner}, {plain})",
            f"paddle.concat(list[{inner},{other},], axis={plain})",
        ]
    )


def program_line(chance):
    names, statements = [], []
    for _ in range(chance.randrange(4)):
        value, name = tensor_expression(chance, names, 2), chance.choice(["x", "y", "t1", "x_1", "out"])
        if names and chance.random() < 0.2:
            statements.append(f"{chance.choice(names)}[0] = {value}")
        elif chance.random() < 0.2:
            statements.append(f"{name}, z = {value}")
            names += [name, "z"]
        else:
            statements.append(f"{name} = {value}")
            names.append(name)
    last = f"paddle.last({tensor_expression(chance, names, chance.randrange(3))}, {chance.choice(PLAIN)})"
    other = tensor_expression(chance, names, 1)
    return "; ".join([*statements, chance.choice([last, last, f"return {last}, [{other}]", f"r = {last}"])])


def assert_agrees_with_its_other_forms(line):
    program = parse(line)
    printed = format_program(program)
    assert format_program(parse(printed)) == printed, line
    apis = tuple(call.api for call in program.calls().values())
    assert apis_of(line) == apis == apis_of(printed), line


def test_a_printed_program_parses_back():
    chance = random.Random(0)
    for _ in range(500):
        line = program_line(chance)
        assert parse(format_program(parse(line))) == parse(line), line
        assert_agrees_with_its_other_forms(line)


def test_a_damaged_program_is_read_or_refused_with_a_column():
    chance, refused = random.Random(1), 0
    for _ in range(3000):
        line = program_line(chance)
        for _ in range(chance.randint(1, 2)):
            at = chance.randrange(len(line) + 1)
            line = line[:at] + chance.choice(DAMAGE) + line[at + chance.choice([0, 1, 1, 5]) :]
        try:
            parse(line)
        except ParseError as error:
            refused += 1
            assert 1 <= error.column <= len(line) + 1 and len(apis_of(line)) == 1, line
        else:
            assert_agrees_with_its_other_forms(line)
    assert 1000 < refused < 2900


def python_tree(node):
    """The method calls that Python makes for an expression over tensors."""
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.UnaryOp):
        return {ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"}[type(node.op)], python_tree(
            node.operand
        )
    if isinstance(node, ast.Compare) and len(node.ops) > 1:
        raise SyntaxError("chained")
    operator, right = (
        (node.ops[0], node.comparators[0]) if isinstance(node, ast.Compare) else (node.op, node.right)
    )
    name = type(operator).__name__.lower().removeprefix("bit")
    other_names = {
        "mult": "mul",
        "matmult": "matmul",
        "div": "truediv",
        "noteq": "ne",
        "lte": "le",
        "gte": "ge",
    }
    return other_names.get(name, name), python_tree(node.left), python_tree(right)


def our_tree(program, ref):
    if ref.name not in program.calls():
        return ref.name
    call = program.calls()[ref.name]
    return call.api.removeprefix(METHODS).strip("_"), *(our_tree(program, operand) for operand in call.args)


def test_operators_bind_as_in_python():
    chance = random.Random(2)
    for _ in range(1000):
        operands = [chance.choice(["", "", "-", "~", "+-"]) + name for name in "abcab"]
        start = chance.randrange(4)
        if chance.random() < 0.5:
            operands[start], operands[start + 1] = f"({operands[start]}", f"{operands[start + 1]})"
        text = operands[0] + "".join(f" {chance.choice(list(BINARY))} {operand}" for operand in operands[1:])
        line = f"a = {T}; b = {T}; c = {T}; {text}"
        try:
            expected = python_tree(ast.parse(text, mode="eval").body)
        except SyntaxError:
            with pytest.raises(ParseError, match="chained"):
                parse(line)
        else:
            program = parse(line)
            assert our_tree(program, program.results) == expected, text


def test_a_name_may_be_used_again_and_an_input_may_be_frozen():
    program = parse('x = Tensor([2],"float32",stop_gradient=True); x = x + x; x = x * 2; return x')
    assert list(program.inputs().values()) == [TensorSpec((2,), "float32", stop_gradient=True)]
    (first, added), (second, doubled) = program.calls().items()
    assert (added.args, doubled.args, program.results) == ((Ref("x"),) * 2, (Ref(first), 2), Ref(second))


PAST_A_LIMIT = {
    "parentheses": ("(" * 50_000, "nested deeper"),
    "signs": ("-" * 50_000 + "x", "nested deeper"),
    "powers": ("x" + "**x" * 50_000, "nested deeper"),
    "subscripts": ("x[" * 50_000, "nested deeper"),
    "slices": ("x[:" * 50_000, "nested deeper"),
    "methods": ("x.add(" * 50_000, "nested deeper"),
    "keywords": ("paddle.f(y=" * 50_000, "nested deeper"),
    "forms": ("slice(" * 50_000, "nested deeper"),
    "nesting by names": ("a = [1]; " + "a = [a]; " * 5000, "nested too deeply"),
    "nesting by slices": ("a = 1; " + "a = slice(a); " * 5000, "nested too deeply"),
    "doubling by nesting": ("a = [1]; " + "a = [a, a]; " * 30, "too many values"),
    "doubling objects": ("a = my.A(); " + "a = my.A(a, a); " * 30, "too many values"),
    "nesting objects": ("a = my.A(); " + "a = my.A(a); " * 5000, "nested too deeply"),
    "nesting dicts": ('{"a": ' * 50_000, "nested deeper"),
    "doubling dicts": ("a = 1; " + 'a = {"a": a, "b": a}; ' * 30, "too many values"),
    "doubling by joining": ("a = [1]; " + "a = a + a; " * 99, "too many values"),
    "doubling text": (f'a = ["{"a" * 1000}"]; ' + "a = a + a; " * 99, "too many values"),
    "a chain of joins": ("[1]" + "+[1]" * 100_000, "too many values"),
    "a chain of copies": ("[" + "1," * 20_000 + "]" + "[:]" * 50_000, "too many values"),
    "repeating a list": ("[1] * 10**9", "a list can only"),
    "a tower of powers": ("9**9**9**9", "too large"),
    "a shift": ("1 << 10**12", "too large"),
    "squaring": ("a = 99; " + "a = a * a; " * 99, "too large|digits"),
    "adding up": ("a = 1; " + "a = a + a; " * 20_000, "digits"),
    "a float power": ("10.0 ** 999", "range"),
    "statements": ("x = x + 1; " * MAX_STATEMENTS, "5,000 statements"),
    "properties": ("x" + ".T" * 50_000, "5,000 statements"),
    "inputs": (f"paddle.concat([x, {f'{T},' * MAX_STATEMENTS}])", "5,000 statements"),
    "unpacking": ("a," * 50_000 + "a = x", "5,000 statements"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_line_past_a_limit_is_refused_quickly(name):
    text, reason = PAST_A_LIMIT[name]
    started = time.process_time()
    with pytest.raises(ParseError, match=reason):
        parse(f"x = {T}; {text}")
    assert time.process_time() - started < 5
