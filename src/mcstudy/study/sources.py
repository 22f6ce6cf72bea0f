"""Where a study's functions come from: a file, or a notebook. Both can be sent to a worker."""

import ast
import inspect
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from mcstudy.errors import InputError
from mcstudy.study.modules import SourceFiles


class Source(Protocol):
    name: str

    def load(self, mirror: Path | None = None) -> dict[str, Any]:
        """The names that the study defines."""

    def importable(self) -> AbstractContextManager[None]:
        """A context in which the study's functions can import its local modules."""

    def ingredients(self, function: str) -> dict[str, str]:
        """A digest for each definition that a function depends on."""

    def code(self, function: str) -> str:
        """The text of those definitions."""

    def texts(self) -> dict[str, str]:
        """The source, for the record."""


class FileSource:
    def __init__(self, path: Path) -> None:
        self.name = path.name
        self.files = SourceFiles(path)

    def __getstate__(self) -> dict[str, Any]:
        return {"name": self.name, "files": self.files}

    def load(self, mirror: Path | None = None) -> dict[str, Any]:
        self.files.mirror = mirror
        return vars(self.files.load())

    def importable(self) -> AbstractContextManager[None]:
        return self.files.importable()

    def ingredients(self, function: str) -> dict[str, str]:
        return self._reach.ingredients(function)

    def code(self, function: str) -> str:
        return self._reach.code(function)

    def texts(self) -> dict[str, str]:
        return self.files.texts()

    @cached_property
    def _reach(self) -> Any:
        from mcstudy.study.reach import Reach

        return Reach(self.files, self.files.loaded)


class FunctionSource:
    """Functions that live in a running Python, frozen with the values that they now reach."""

    name = "study"

    def __init__(self, functions: Sequence[Callable[..., Any]]) -> None:
        from mcstudy.study.live_reach import LiveReach

        reach = LiveReach()
        named = {function.__name__: function for function in functions}
        for lost in (f for f in functions if named[f.__name__] is not f):
            raise InputError(
                f"Two of the study's functions are named {lost.__name__}. Give each its own "
                "__name__, or make them one method with an option."
            )
        self._ingredients = {name: reach.ingredients(f) for name, f in named.items()}
        self._code = reach.code
        self._pickled = reach.pickle(named)

    def load(self, mirror: Path | None = None) -> dict[str, Any]:
        import pickle

        return pickle.loads(self._pickled)

    def importable(self) -> AbstractContextManager[None]:
        return nullcontext()

    def ingredients(self, function: str) -> dict[str, str]:
        return self._ingredients[function]

    def code(self, function: str) -> str:
        return "\n".join(self._code.get(name, "") for name in self._ingredients[function])

    def texts(self) -> dict[str, str]:
        return {"study.py": "\n\n".join(self._code.values())}


def libraries(source: Source) -> list[str]:
    """The top-level packages that a study imports, whose versions can shape its numbers."""
    names = set()
    for node in _nodes(source):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.add(node.module)
    return sorted({name.partition(".")[0] for name in names})


def mentioned_files(source: Source) -> dict[str, float]:
    """When each file that a study's text names was last changed. It may not have been declared."""
    folders = ["", *([str(source.files.folder)] if isinstance(source, FileSource) else [])]
    texts = {n.value for n in _nodes(source) if isinstance(getattr(n, "value", None), str)}
    return {
        text: os.path.getmtime(path)
        for text in texts
        for folder in folders
        if os.path.isfile(path := os.path.join(folder, text))
    }


def _nodes(source: Source) -> Iterator[Any]:
    return (node for text in source.texts().values() for node in ast.walk(ast.parse(text)))


def public_functions(source: FileSource) -> list[Callable[..., Any]]:
    """The functions that a file defines itself, but for those that start with an underscore."""
    return [
        value
        for name, value in source.load().items()
        if inspect.isfunction(value) and value.__module__ == source.files.main and name[0] != "_"
    ]
