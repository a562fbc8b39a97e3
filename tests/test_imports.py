"""No module is part of an import circle, and no package uses another's underscored names."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter

from tests.paths import ROOT

SOURCE = ROOT / "src"
TREES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts): ast.parse(path.read_text(encoding="utf-8"))
    for path in SOURCE.rglob("*.py")
}
# Their underscores hide whole layers from users.
SHARED = {"_support", "_kernels", "_options"}
OF_NAMED_TUPLES = {"_replace", "_asdict", "_fields", "_make"}


def imports(tree):
    """Each as a module's name or a name in one. Lazy imports count, and so do those for type checkers."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            assert not node.level
            yield from (f"{node.module}.{each.name}" for each in node.names if node.module.startswith("atmost"))
        elif isinstance(node, ast.Import):
            yield from (each.name for each in node.names if each.name.startswith("atmost"))


def module_of(name):
    return next((each for each in (name, f"{name}.__init__") if each in TREES), None) or module_of(
        name.rpartition(".")[0]
    )


def package_of(module):
    """Each verb is a package of its own, and so is each layer."""
    parts = module.split(".")
    return ".".join(parts[1:3] if parts[1] == "workflows" and len(parts) > 3 else parts[1:2])


def is_underscored(name):
    return name.startswith("_") and not name.endswith("__")


def test_no_module_is_part_of_a_circle():
    graph = {module: {module_of(name) for name in imports(tree)} - {module} for module, tree in TREES.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(TREES) > 300


def test_no_package_imports_anothers_underscored_name():
    found = [
        f"{module}: {name}"
        for module, tree in TREES.items()
        for name in imports(tree)
        if package_of(module_of(name)) != package_of(module) and set(filter(is_underscored, name.split("."))) - SHARED
    ]
    assert not found


def defined_names(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield node.id if isinstance(node, ast.Name) else node.attr


def test_no_package_reads_an_underscored_member_that_only_another_defines():
    homes = defaultdict(set)
    for module, tree in TREES.items():
        for name in defined_names(tree):
            homes[name].add(package_of(module))
    found = [
        f"{module}:{node.lineno} {node.attr}"
        for module, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and is_underscored(node.attr) and node.attr not in OF_NAMED_TUPLES
        if homes[node.attr] and package_of(module) not in homes[node.attr]
    ]
    assert not found
