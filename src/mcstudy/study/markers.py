"""The decorators that a study file uses. They mark a function and leave it callable as it was."""

import inspect
from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any, TypeVar, overload

F = TypeVar("F", bound=Callable[..., Any])
Block = int | Callable[..., int]


@overload
def method(function: F, /) -> F: ...
@overload
def method(*, by: str | None = None) -> Callable[[F], F]: ...
def method(function: Any = None, /, *, by: str | None = None) -> Any:
    """Mark a function as a method. With `by`, it returns one value per label of that axis."""
    return _mark(function, method=True, by=by)


@overload
def batched(function: F, /) -> F: ...
@overload
def batched(*, block: Block | None = None) -> Callable[[F], F]: ...
def batched(function: Any = None, /, *, block: Block | None = None) -> Any:
    """Mark `generate` or a method as handling a leading replication axis.

    `block`, on `generate`, is the number of replications drawn at once, or a function of the data
    parameters that gives it. It shapes the draws.
    """
    return _mark(function, batched=True, block=block)


def marks(function: object) -> dict[str, Any]:
    found = getattr(function, "__mcstudy__", None)
    return found if isinstance(found, dict) else {}


def _mark(function: Any, **new: Any) -> Any:
    def decorate(function: Any) -> Any:
        if not callable(function):
            raise TypeError('Name the argument: @mc.method(by="strip"), @mc.batched(block=100).')
        if inspect.ismethod(function) or inspect.isbuiltin(function):  # these take no attribute
            function = update_wrapper(partial(function), function)
        function.__mcstudy__ = marks(function) | new
        return function

    return decorate if function is None else decorate(function)
