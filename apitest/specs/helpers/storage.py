"""The APIs that depend on where a tensor's elements lie in memory."""

_NAMES = frozenset(
    {"is_contiguous", "stride", "strides", "get_strides", "offset"}
    | {"as_strided", "view", "view_as", "as_complex", "view_as_complex"}
    | {"set_", "resize_", "vector_to_parameters"}
)


def depends_on_layout(api: str) -> bool:
    """Whether, by its documentation, it describes, reinterprets or replaces the memory behind a tensor."""
    return api.rpartition(".")[2] in _NAMES
