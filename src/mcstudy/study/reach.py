"""Which top-level statements a function reaches, in its own file and in local modules.

The result is a function's ingredients: a digest for each name that it depends on. When in doubt, a
statement counts.
"""

import ast
import symtable
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePath
from types import ModuleType

from mcstudy.study.canonical import code_digest, digest
from mcstudy.study.modules import SourceFiles

# Code that uses these can reach anything without naming it.
_DYNAMIC = {"globals", "vars", "eval", "exec", "__import__", "import_module", "modules"}
_ALWAYS = "top-level code"
_Name = tuple[str, str]  # a module, and a name in it


@dataclass(eq=False)
class _Statement:
    module: str
    node: ast.stmt
    binds: set[str]
    # Dotted: "helpers.trim" reaches one function of a local module, "helpers" all of it.
    uses: set[str]
    imports: list[str]


class Reach:
    def __init__(self, files: SourceFiles, namespaces: dict[str, ModuleType]) -> None:
        self.files, self.namespaces = files, namespaces
        self.statements = [s for name in files.modules for s in self._split(name)]
        self.affecting: dict[_Name, list[_Statement]] = defaultdict(list)
        for statement in self.statements:
            for name in statement.binds or {_ALWAYS}:
                self.affecting[statement.module, name].append(statement)
        changes = [(name, s) for s in self.statements for name in self._may_change(s)]
        for changed, statement in changes:
            if statement not in self.affecting[changed]:
                self.affecting[changed].append(statement)

    def ingredients(self, name: str) -> dict[str, str]:
        found, used, is_reassigned = {}, set(), False
        for module, reached in self._closure([(self.files.main, name)]):
            if statements := self.affecting.get((module, reached)):
                label = reached if module == self.files.main else f"{module}.{reached}"
                found[label] = digest([code_digest(statement.node) for statement in statements])
                used.update(statements)
                is_reassigned |= len(statements) > 1 and reached != _ALWAYS
        if is_reassigned:  # then `B = 2 * A` depends on where it stands
            ordered = sorted((s for s in self.statements if s in used), key=lambda s: s.module)
            found["the order of the code"] = digest([[s.module, sorted(s.binds)] for s in ordered])
        return found

    def code(self, name: str) -> str:
        reached = self._closure([(self.files.main, name)])
        return "\n".join(
            ast.unparse(s.node) for key in reached for s in self.affecting.get(key, ())
        )

    def _closure(self, start: Iterable[_Name]) -> set[_Name]:
        reached: set[_Name] = set()
        waiting = list(start)
        while waiting:
            if (key := waiting.pop()) in reached:
                continue
            reached.add(key)
            waiting += [(key[0], _ALWAYS), (key[0], "*")]
            for statement in self.affecting.get(key, ()):
                waiting += self._needs(statement, statement.uses)
        return reached

    def _needs(self, statement: _Statement, uses: set[str]) -> Iterator[_Name]:
        if any(use.rpartition(".")[2] in _DYNAMIC for use in uses):
            yield from list(self.affecting)
        for dotted in statement.imports:
            # A module imported at the top is followed below, by the attributes that are used.
            is_lazy = not isinstance(statement.node, ast.Import | ast.ImportFrom)
            if is_lazy or dotted not in self.files.modules:
                yield from self._resolve(dotted)
            else:
                yield dotted, _ALWAYS
        for use in uses:
            name, _, attributes = use.partition(".")
            yield statement.module, name
            for binder in self.affecting.get((statement.module, name), ()):
                if isinstance(node := binder.node, ast.Import | ast.ImportFrom) and binder.imports:
                    binds_root = isinstance(node, ast.Import) and not node.names[0].asname
                    target = name if binds_root else binder.imports[0]
                    yield from self._resolve(f"{target}.{attributes}".rstrip("."))

    def _resolve(self, dotted: str) -> Iterator[_Name]:
        """What a dotted name reaches in the local modules."""
        module, *rest = dotted.split(".")
        while module in self.files.modules:
            if not rest or rest[0] == "*":
                yield from (key for key in self.affecting if f"{key[0]}.".startswith(f"{module}."))
                return
            yield from self._needs(
                _Statement(module, ast.Pass(), set(), set(), []), {".".join(rest)}
            )
            module = f"{module}.{rest.pop(0)}"

    def _may_change(self, statement: _Statement) -> Iterator[_Name]:
        """What running a statement could alter, as `x = TABLE.pop()` does."""
        if (
            isinstance(statement.node, ast.Import)
            and (statement.imports[0], _ALWAYS) in self.affecting
        ):
            yield statement.module, _ALWAYS
        run_now = set(_uses_at_import(statement.node, self._is_marker(statement.module)))
        for module, name in self._closure(self._needs(statement, run_now)) if run_now else ():
            namespace = vars(self.namespaces[module]) if module in self.namespaces else {}
            is_rebound = f"global {name}" in self.files.modules[module].text
            if name in namespace and (is_rebound or not self._is_fixed(namespace[name])):
                yield module, name

    def _is_fixed(self, value: object) -> bool:
        if isinstance(value, tuple | frozenset):
            return all(map(self._is_fixed, value))
        if isinstance(value, type):
            return value.__module__ not in self.files.modules or issubclass(value, tuple)
        is_function = callable(value) and hasattr(value, "__name__")
        if is_function or type(value).__module__ == "typing":
            return not hasattr(value, "register")
        return isinstance(
            value, float | int | complex | str | bytes | range | PurePath | ModuleType | None
        )

    def _is_marker(self, module: str) -> Callable[[ast.expr], bool]:
        namespace = vars(self.namespaces[module]) if module in self.namespaces else {}

        def is_marker(decorator: ast.expr) -> bool:
            root = namespace.get(ast.unparse(decorator).split("(")[0].split(".")[0])
            owner = (
                root.__name__ if isinstance(root, ModuleType) else getattr(root, "__module__", "")
            )
            return str(owner).partition(".")[0] == "mcstudy"

        return is_marker

    def _split(self, name: str) -> Iterator[_Statement]:
        module = self.files.modules[name]
        for whole in ast.parse(module.text).body:
            if _is_inert(whole):
                continue
            for node in _one_alias_each(whole):
                imports = [
                    dotted
                    for inner in ast.walk(node)
                    if isinstance(inner, ast.Import | ast.ImportFrom)
                    for dotted in module.imported_names(name, inner)
                ]
                yield _Statement(name, node, _binds(node), _global_uses(node), imports)


def _is_inert(node: ast.stmt) -> bool:
    if isinstance(node, ast.If):
        return ast.unparse(node.test) == "__name__ == '__main__'" and not node.orelse
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _one_alias_each(node: ast.stmt) -> list[ast.stmt]:
    if isinstance(node, ast.Import):
        return [ast.Import([alias]) for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        return [ast.ImportFrom(node.module, [alias], node.level) for alias in node.names]
    return [node]


def _binds(node: ast.stmt) -> set[str]:
    """The names that a statement defines. Empty for one that may do anything, such as a call."""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return {node.name}
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {node.names[0].asname or node.names[0].name.partition(".")[0]}
    if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
        stored = [n for n in ast.walk(node) if isinstance(getattr(n, "ctx", None), ast.Store)]
        names = {n.id for n in stored if isinstance(n, ast.Name)}
        alters = isinstance(node, ast.AugAssign) or any(
            isinstance(n, ast.Attribute | ast.Subscript) for n in stored
        )
        return set() if alters or "_" in names else names
    return set()


def _global_uses(node: ast.stmt) -> set[str]:
    """The dotted names in a statement that do not start with a local variable."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        return set()
    tables, global_names = [symtable.symtable(ast.unparse(node), "<study>", "exec")], set()
    for table in tables:
        tables += table.get_children()
        is_function = isinstance(table, symtable.Function)
        global_names |= {
            s.get_name() for s in table.get_symbols() if s.is_global() or not is_function
        }
    return {use for use in _dotted_names(node) if use.partition(".")[0] in global_names}


def _dotted_names(node: ast.AST) -> Iterator[str]:
    attributes: list[str] = []
    while isinstance(node, ast.Attribute):
        attributes.insert(0, node.attr)
        node = node.value
    if isinstance(node, ast.Name):
        yield ".".join([node.id, *attributes])
    for child in ast.iter_child_nodes(node):
        yield from _dotted_names(child)


def _uses_at_import(node: ast.AST, is_marker: Callable[[ast.expr], bool]) -> Iterator[str]:
    """The names in the calls that a statement makes while its module loads."""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        for decorator in node.decorator_list:
            yield from () if is_marker(decorator) else _dotted_names(decorator)
        for base in getattr(node, "bases", ()):  # a base class may register its subclasses
            yield from _dotted_names(base)
        inner: Iterable[ast.AST] = node.body if isinstance(node, ast.ClassDef) else [node.args]
    elif isinstance(node, ast.Lambda):
        inner = [node.args]
    elif any(isinstance(n, ast.Call) for n in ast.walk(node)):
        yield from _dotted_names(node)
        return
    else:
        inner = []
    for child in inner:
        yield from _uses_at_import(child, is_marker)
