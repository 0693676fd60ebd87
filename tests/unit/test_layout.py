"""The folders keep to the table in CONTRIBUTING.md."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest

from helpers import FOLDERS, REPOSITORY

MODULES = {
    ".".join(path.relative_to(REPOSITORY).with_suffix("").parts).removesuffix(".__init__"): path
    for folder in FOLDERS
    for path in (REPOSITORY / folder).rglob("*.py")
}


def may_import(folder):
    table = re.findall(r"(?m)^\| `(\w+)/` \|", (REPOSITORY / "CONTRIBUTING.md").read_text())
    return {*table[: table.index(folder) + 1]}


def imports(path):
    """All that a file imports, inside functions too. Ours are named without `affectbench.`."""
    package = path.relative_to(REPOSITORY).parts[:-1]
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = [*package[: len(package) + 1 - node.level]] if node.level else []
            base += [node.module] if node.module else []
            for name in (".".join([*base, alias.name]) for alias in node.names):
                yield name if name in MODULES else ".".join(base)


@pytest.mark.parametrize("folder", FOLDERS)
def test_imports_respect_the_table(folder):
    forbidden = {*FOLDERS} - may_import(folder)
    if folder not in ("runs", "tasks", "flows", "deployments"):
        forbidden |= {"prefect"}
    if folder in ("core", "workspace", "models"):
        forbidden |= {"db", "sqlalchemy", "psycopg"}
    if folder == "core":
        forbidden |= {"os", "socket", "subprocess"}
    for path in (REPOSITORY / folder).rglob("*.py"):
        assert not forbidden & {name.split(".")[0] for name in imports(path)}, path


def test_statistics_reach_neither_the_warehouse_nor_the_workspace():
    pure = [name for name in MODULES if "statistics" in name.split(".")]
    assert len(pure) > 10
    for name in pure:
        ours = {each for each in imports(MODULES[name]) if each in MODULES}
        assert not [each for each in ours if re.search(r"^(db|workspace)\b|queries", each)], name


def test_no_modules_import_each_other_in_a_circle():
    graph = {name: {*imports(path)} & MODULES.keys() - {name} for name, path in MODULES.items()}
    assert {*TopologicalSorter(graph).static_order()} == MODULES.keys()


def test_every_module_of_tasks_holds_a_task():
    modules = {*(REPOSITORY / "tasks").glob("*.py")} - {REPOSITORY / "tasks/__init__.py"}
    assert [path.name for path in modules if "\n@task(" not in path.read_text()] == []


def test_importing_core_and_the_models_changes_no_setting_and_loads_no_service():
    core = [f"affectbench.{name}" for name in MODULES if name.startswith("core.")]
    code = f"""
import os, sys, numpy, polars
before = dict(os.environ)
import {", ".join(core)}
print(os.environ == before)
import affectbench.models.registry
print(sorted({{"prefect", "sqlalchemy", "psycopg"}} & set(sys.modules)))
"""
    output = subprocess.check_output([sys.executable, "-c", code], env={}, text=True)
    assert output.split() == ["True", "[]"]
