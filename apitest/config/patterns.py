"""What a name stands for in --include, --exclude and fuzz's --api."""

from collections.abc import Iterable
from functools import cache

from apitest.config.allowed import listed_apis
from apitest.config.names import selects_api

_USUAL_PLACES = ("", "nn.functional.", "linalg.", "nn.")


def stands_for(patterns: Iterable[str], api: str) -> bool:
    """As `selects_api`. A name may also be in one of the usual places, or failing that, anywhere."""
    if api.startswith("paddle."):
        return any(selects_api(_within_paddle(pattern), api) for pattern in patterns)
    return any(selects_api([pattern, f"*.{pattern}"], api) for pattern in patterns)


def filter_takes(patterns: Iterable[str], api: str) -> bool:
    """For --include and --exclude. A full name, such as `tanh` for `paddle.tanh`, means only that API."""
    return any(
        selects_api([pattern], api) if _is_full_name(pattern) else stands_for([pattern], api)
        for pattern in patterns
    )


@cache
def _is_full_name(pattern: str) -> bool:
    return any(selects_api([pattern], api) for api in listed_apis())


@cache
def _within_paddle(pattern: str) -> list[str]:
    usual = [place + pattern for place in _USUAL_PLACES]
    return usual if any(selects_api(usual, api) for api in listed_apis()) else [*usual, f"*.{pattern}"]
