"""Turn a program's statements into steps, given what is known of the values before each."""

from typing import Any

from apitest.cases.catalog import Catalog
from apitest.cases.step import Api, Operand, Plain, Step
from apitest.config.call import Call, DtypeArg, find, map_leaves
from apitest.config.operators import GETITEM, METHODS, apply_plain, is_operator, reflected
from apitest.config.program import Ref, refs_in
from apitest.specs.registry import Spec
from apitest.specs.signature import Signature


class NotATensor(Exception):
    """A tensor's method is called on a list or a number."""


def _python_operator(method: str) -> Api:
    def function(*operands: Any) -> Any:
        return apply_plain(method, *operands)

    signature = Signature.of(function)
    assert signature
    return Api(method, function, Spec((method,), function, exact=True), signature)


class Binder:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self.forms: dict[str, Any] = {}
        """For each name an `Operand`, a `Plain`, or nested lists of those."""

    def described(self, value: Any) -> Any:
        return map_leaves(self._form_of, value)

    def _form_of(self, leaf: Any) -> Any:
        return self.forms[leaf.name] if type(leaf) is Ref else leaf

    def bind(self, name: str, written: Call) -> Step | None:
        """None where the statement takes no step: it picks from a list of tensors, or reads a dtype."""
        call = written.map(self._form_of)
        on_named_value = call.api.startswith(METHODS) and call.args and refs_in(written.args[0])
        if call.api == f"{METHODS}dtype" and [type(argument) for argument in call.args] == [Operand]:
            self.forms[name] = DtypeArg(call.args[0].spec.dtype)
            return None
        if not on_named_value or type(call.args[0]) is Operand:
            return Step(name, call, self._catalog.find(call.api))
        method = call.api.removeprefix(METHODS)
        if not is_operator(method):
            raise NotATensor(f"{method} is a method of tensors, and here it is called on a list or a number")
        if type(call.args[-1]) is Operand and (mirrored := reflected(call)):
            return Step(name, mirrored, self._catalog.find(mirrored.api))
        if not any(find(Operand, call.args)):
            return Step(name, call, _python_operator(method))
        operands = map_leaves(lambda leaf: leaf.value if type(leaf) is Plain else leaf, call.args[1:])
        try:
            self.forms[name] = apply_plain(method, call.args[0], *operands)
        except ValueError as error:
            what = "cannot be indexed so" if call.api == GETITEM else "takes no such operator"
            raise NotATensor(f"this is a list of tensors, which {what}: {error}") from None
        return None
