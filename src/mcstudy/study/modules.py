"""A Python file and the local modules that it imports, each read once and run from that text.

Running the captured text, not the file, means that an edit during a run reaches no worker, that
stale bytecode is never loaded, and that a worker needs no copy of the files.
"""

import ast
import linecache
import re
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import decode_source, find_spec, module_from_spec, resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any

from mcstudy.files import file_stem
from mcstudy.study.canonical import digest
from mcstudy.study.data_files import mirrored
from mcstudy.study.surroundings import numba_cache

_CACHES_CODE = re.compile(r"\bcache\s*=\s*True")


@dataclass(frozen=True)
class Module:
    path: Path
    text: str
    is_package: bool = False

    def imported_names(self, name: str, node: ast.Import | ast.ImportFrom) -> list[str]:
        """For each alias of an import in this module, the full dotted name that it asks for."""
        if isinstance(node, ast.Import):
            return [alias.name for alias in node.names]
        package = name if self.is_package else name.rpartition(".")[0]
        try:
            base = resolve_name("." * node.level + (node.module or ""), package)
        except ImportError:
            base = ""
        return [f"{base}.{alias.name}" for alias in node.names]


def is_local(path: str | Path) -> bool:
    """Whether a file is the user's own, as opposed to part of an installed library."""
    return not any(Path(path).resolve().is_relative_to(root) for root in _library_folders())


@cache
def _library_folders() -> list[Path]:
    paths = sysconfig.get_paths()
    folders = [paths[name] for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    folders += [*site.getsitepackages(), site.getusersitepackages(), str(Path(__file__).parents[1])]
    folders += [entry for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))]
    return [Path(folder).resolve() for folder in folders]


class SourceFiles(MetaPathFinder, Loader):
    def __init__(self, path: Path) -> None:
        self.main = f"mcstudy_file_{file_stem(path.stem)}"
        self.folder = path.parent
        self.modules = {self.main: Module(path, decode_source(path.read_bytes()))}
        # Where the files are said to lie, on a machine that has only a copy of the data files.
        self.mirror: Path | None = None
        self._foreign: set[str] = set()
        self.loaded: dict[str, ModuleType] = {}

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"loaded": {}, "mirror": None}

    def load(self) -> ModuleType:
        if self.main not in self.loaded:
            self.capture_imports()
            with self.importable():
                spec = self.find_spec(self.main)
                assert spec is not None
                module = sys.modules[self.main] = module_from_spec(spec)
                try:
                    self.exec_module(module)
                except BaseException:
                    del sys.modules[self.main]
                    raise
                self.capture_imports()  # again, as the file may have extended sys.path
        return self.loaded[self.main]

    @contextmanager
    def importable(self) -> Iterator[None]:
        """Serve imports from the captured text, and leave the caller's own imports as they were."""
        if self in sys.meta_path:
            yield
            return
        displaced = {name: sys.modules.pop(name) for name in self.modules if name in sys.modules}
        search_path = sys.path.copy()
        sys.modules.update(self.loaded)
        sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            self.loaded = {n: sys.modules.pop(n) for n in self.modules if n in sys.modules}
            sys.modules.update(displaced)
            sys.path[:] = search_path

    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if (module := self._capture(fullname)) is None:
            return None
        file = mirrored(module.path, self.mirror)
        spec = ModuleSpec(fullname, self, origin=str(file))
        spec.has_location = True
        spec.submodule_search_locations = [str(file.parent)] if module.is_package else None
        return spec

    def exec_module(self, module: ModuleType) -> None:
        text, file = self.modules[module.__name__].text, str(module.__file__)
        linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
        is_cached = "numba" in text and _CACHES_CODE.search(text) and find_spec("numba")
        with numba_cache(self.folder, digest(self.texts())[:12]) if is_cached else nullcontext():
            exec(compile(text, file, "exec", dont_inherit=True), module.__dict__)

    def texts(self) -> dict[str, str]:
        """By file name."""
        if self.main not in self.loaded:
            self.capture_imports()
        return {
            module.path.name if name == self.main else f"{name}.py": module.text
            for name, module in self.modules.items()
        }

    def capture_imports(self) -> None:
        """Capture every local module that is named anywhere, inside functions too."""
        self._foreign.clear()
        visited: set[str] = set()
        while unvisited := self.modules.keys() - visited:
            visited |= unvisited
            for name in unvisited:
                module = self.modules[name]
                for node in ast.walk(ast.parse(module.text, str(module.path))):
                    if isinstance(node, ast.Import | ast.ImportFrom):
                        for imported in module.imported_names(name, node):
                            self._capture(imported)

    def _capture(self, name: str) -> Module | None:
        if name not in self.modules and name not in self._foreign:
            if module := self._read(name):
                self.modules[name] = module
            else:
                self._foreign.add(name)
        return self.modules.get(name)

    def _read(self, name: str) -> Module | None:
        spec = self._locate(name)
        if spec is None:
            return None
        folders = list(spec.submodule_search_locations or [])
        if spec.origin is None and folders:  # a package without __init__.py
            return (
                Module(Path(folders[0], "__init__.py"), "", True) if is_local(folders[0]) else None
            )
        path = Path(spec.origin or "")
        if path.suffix != ".py" or not is_local(path):
            return None
        return Module(path, decode_source(path.read_bytes()), bool(folders))

    def _locate(self, name: str) -> ModuleSpec | None:
        parent_name, _, child = name.rpartition(".")
        if parent_name:
            parent = self._capture(parent_name)
            if parent is None or not parent.is_package:
                return None
            return PathFinder.find_spec(child, [str(parent.path.parent)])
        if not name or name in sys.stdlib_module_names or name in ("mcstudy", "__main__"):
            return None
        PathFinder.invalidate_caches()
        # A study named after a library, as scipy.py, still gets the library.
        beside = [] if name == self.modules[self.main].path.stem else [str(self.folder)]
        if spec := PathFinder.find_spec(name, [*beside, *sys.path]):
            return spec
        others = (finder for finder in sys.meta_path if not isinstance(finder, SourceFiles))
        return next(filter(None, (finder.find_spec(name, None) for finder in others)), None)
