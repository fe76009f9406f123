"""Runs in a worker. Makes Inductor miscompile `paddle.sin(x, name="planted")`, and leaves eager right."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch
import torch._inductor.config

from apitest.specs.registry import SPECS


def scaling(op: Any, factor: float) -> Callable[[torch.fx.Graph], None]:
    """A pass for Inductor that multiplies each result of `op`."""

    def scale(graph: torch.fx.Graph) -> None:
        for node in graph.find_nodes(op="call_function", target=op):
            users = list(node.users)
            with graph.inserting_after(node):
                scaled = graph.call_function(torch.ops.aten.mul.Tensor, (node, factor))
            scaled.meta["val"] = node.meta["val"]
            for user in users:
                user.replace_input_with(node, scaled)

    return scale


def plant(mode: str) -> None:
    def reference(x: Any, name: str | None = None) -> Any:
        return x.asinh() if name == "planted" else x.sin()

    SPECS["paddle.sin"] = replace(SPECS["paddle.sin"], reference=reference)
    torch._inductor.config.post_grad_custom_post_pass = scaling(torch.ops.aten.asinh.default, 1.001)
