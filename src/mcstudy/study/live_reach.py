"""The ingredients of functions from a notebook or script, which have no file of their own.

There is no top-level code to read, so the values that a function reaches are digested instead.
"""

import ast
import dis
import inspect
import sys
import textwrap
from collections.abc import Iterator
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import joblib
import numpy as np

from mcstudy.errors import InputError
from mcstudy.study.canonical import code_digest, digest
from mcstudy.study.markers import marks
from mcstudy.study.modules import is_local


class LiveReach:
    def __init__(self) -> None:
        self.code: dict[str, str] = {}
        self._local_modules: set[ModuleType] = set()
        self._found: dict[str, str] = {}
        self._visited: dict[int, Any] = {}

    def ingredients(self, function: Any) -> dict[str, str]:
        self._found, self._visited = {}, {}
        self._note(function.__name__, function)
        return self._found

    def pickle(self, functions: dict[str, Any]) -> bytes:
        """Local modules go by value: the file on disk may be newer than what was imported."""
        registered = cloudpickle.list_registry_pickle_by_value()
        modules = [module for module in self._local_modules if module.__name__ not in registered]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            return cloudpickle.dumps(functions)
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)

    def _note(self, name: str, value: Any) -> None:
        try:
            described = self._describe(value)
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"The study uses '{name}', which cannot be sent to a worker: {error}"
            ) from error
        self._found[name] = digest([self._found.get(name), described])

    def _describe(self, value: Any) -> Any:
        if value is None or isinstance(value, bool | int | float | complex | str | bytes):
            return repr(value)
        if isinstance(value, list | tuple):
            return [type(value).__name__, *map(self._describe, value)]
        if isinstance(value, dict):
            return self._describe(list(value.items()))
        if isinstance(value, partial):
            return self._describe([value.func, value.args, value.keywords])
        if isinstance(value, ModuleType):
            self._is_own(value.__name__)
            return value.__name__
        if (
            callable(value)
            and hasattr(value, "__wrapped__")
            and not isinstance(value, FunctionType)
        ):
            return self._describe([type(value), value.__wrapped__, marks(value)])
        if isinstance(value, FunctionType | type):
            return self._definition(value)
        if isinstance(value, property | np.vectorize):
            return self._describe(value.fget if isinstance(value, property) else value.pyfunc)
        if hasattr(value, "dist") and hasattr(value, "kwds"):  # SciPy's holds the global generator
            return self._describe([value.dist.name, value.args, value.kwds])
        if self._is_own(type(value).__module__) and hasattr(value, "__dict__"):
            return self._describe([type(value), vars(value)])
        return joblib.hash(value, hash_name="sha1")

    def _definition(self, value: Any) -> Any:
        if not self._is_own(value.__module__):
            return f"{value.__module__}.{value.__qualname__}"
        if id(value) in self._visited:
            return value.__name__
        self._visited[id(value)] = value
        if isinstance(value, type):
            members = {
                name: member
                for name, member in vars(value).items()
                if isinstance(member, FunctionType | staticmethod | classmethod | property)
                or not (name.startswith("_") or inspect.isdatadescriptor(member))
            }
            unwrapped = {name: getattr(m, "__func__", m) for name, m in members.items()}
            return self._describe([value.__bases__, unwrapped, getattr(value, "_fields", ())])
        for name, reached in self._reached(value):
            self._note(name, reached)
        settings = [value.__defaults__, value.__kwdefaults__, marks(value)]
        return [self._code_digest(value), self._describe(settings)]

    def _reached(self, function: FunctionType) -> Iterator[tuple[str, Any]]:
        codes = list(_nested(function.__code__))
        steps = [step for code in codes for step in dis.get_instructions(code)]
        names = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        reached = {name: function.__globals__[name] for name in names & function.__globals__.keys()}
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        reached |= {name: cell.cell_contents for name, cell in cells}
        for step in steps:
            if step.opname == "IMPORT_NAME" and _is_local_import(step.argval):
                raise InputError(
                    f"{function.__name__} imports your module '{step.argval}' inside its body, "
                    "where an edit of it would go unseen. Import it outside the function."
                )
        attributes = sorted({name for code in codes for name in code.co_names})
        waiting = sorted(reached.items())
        for name, value in waiting:
            yield name, value
            if (
                isinstance(value, ModuleType)
                and self._is_own(value.__name__)
                and name.count(".") < 5
            ):
                waiting += [(f"{name}.{a}", vars(value)[a]) for a in attributes if a in vars(value)]

    def _code_digest(self, function: FunctionType) -> str:
        """Of the source where it is known to be what runs, else of the bytecode."""
        running = _instructions(function.__code__)
        try:
            text = textwrap.dedent(inspect.getsource(function.__code__))
            tree = ast.parse(text)
        except (OSError, SyntaxError):
            return digest(running)
        self.code[function.__name__] = text
        is_file = (
            not function.__code__.co_filename.startswith("<") and function.__module__ != "__main__"
        )
        # An imported module's file may have been edited since, and a line may hold two lambdas.
        is_sure = not is_file and function.__name__ != "<lambda>"
        return code_digest(tree) if is_sure else digest(running)

    def _is_own(self, module_name: str | None) -> bool:
        module = sys.modules.get(module_name or "")
        if module is None or module_name == "__main__":
            return True
        file = getattr(module, "__file__", None)
        if file and is_local(file):
            self._local_modules.add(module)
        return module in self._local_modules


def _is_local_import(name: str) -> bool:
    from importlib.util import find_spec

    spec = find_spec(name.partition(".")[0]) if name else None
    return bool(spec and spec.has_location and is_local(str(spec.origin)))


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _instructions(code: CodeType) -> list[Any]:
    def shown(value: Any) -> str:
        if isinstance(value, frozenset):
            return repr(sorted(map(repr, value)))
        return value.co_name if isinstance(value, CodeType) else repr(value)

    steps = (step for nested in _nested(code) for step in dis.get_instructions(nested))
    return [code.co_varnames, *((step.opname, shown(step.argval)) for step in steps)]
