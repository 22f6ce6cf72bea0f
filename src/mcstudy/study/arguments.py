"""Between the plain values of a config and the arguments that a function asks for."""

import inspect
import types
import typing
from collections.abc import Callable, Mapping
from enum import Enum
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import numpy as np

REQUIRED = inspect.Parameter.empty


class Parameter(NamedTuple):
    name: str
    default: Any
    annotation: Any


def declared_types(parameter: Parameter) -> list[Any]:
    """The types that a parameter's annotation allows or, without one, that of its default."""
    if parameter.annotation is Any:
        return [type(parameter.default)]
    waiting, found = [parameter.annotation], []
    for annotation in waiting:
        origin = typing.get_origin(annotation)
        if origin is typing.Annotated:
            waiting.append(typing.get_args(annotation)[0])
        elif origin in (typing.Union, types.UnionType):
            waiting += typing.get_args(annotation)
        elif hasattr(origin or annotation, "__value__"):  # an alias made by `type`
            waiting.append((origin or annotation).__value__)
        else:
            found.append(origin or annotation)
    return found


def declares(parameter: Parameter, kind: type) -> type | None:
    kinds = declared_types(parameter)
    return next((k for k in kinds if isinstance(k, type) and issubclass(k, kind)), None)


def to_plain(value: Any) -> Any:
    """A number, text, boolean, None or list that stands for a value in keys and tables."""
    if isinstance(value, Enum):
        return to_plain(value.value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [to_plain(item) for item in value]
    for kind in (bool, int, float, str):
        if isinstance(value, kind):
            return kind(value)
    if isinstance(value, PurePath):
        return value.name
    return None if value is None else getattr(value, "__name__", type(value).__name__)


def converter(
    parameters: Mapping[str, Parameter], paths: Mapping[str, Path]
) -> Callable[[Mapping[str, Any]], dict[str, Any]]:
    """A function from plain values to the tuples, arrays, enums and paths that are declared."""
    converters: dict[tuple[str, type], Callable[[Any], Any]] = {}
    for name, parameter in parameters.items():
        if declares(parameter, np.ndarray):
            converters[name, list] = np.array
        elif declares(parameter, tuple):
            converters[name, list] = tuple
        if declares(parameter, PurePath):
            converters[name, str] = lambda text: paths.get(text, text)
        elif enum := declares(parameter, Enum):
            converters[name, str] = converters[name, int] = enum

    def convert(values: Mapping[str, Any]) -> dict[str, Any]:
        return {
            name: converters[name, type(value)](value)
            if (name, type(value)) in converters
            else value
            for name, value in values.items()
        }

    return convert
