"""What pyproject.toml declares is what the code imports and what the tests run on."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from itertools import chain
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = [lines for name, lines in PROJECT["optional-dependencies"].items() if name != "dev"]
DECLARED = {each.name: each for each in map(Requirement, chain(PROJECT["dependencies"], *EXTRAS))}
PARTS_OF_DECLARED = {"markupsafe", "werkzeug"}  # of Jinja and Flask, whose documented API they are


def test_each_range_starts_at_the_locked_version():
    lines = (ROOT / "requirements.lock").read_text(encoding="utf-8").split()
    locked = {canonicalize_name(name): Version(pin) for name, pin in (line.split("==") for line in lines)}
    lowest = {
        name: next(Version(bound.version) for bound in each.specifier if bound.operator == ">=")
        for name, each in DECLARED.items()
    }
    assert lowest == {name: locked[name] for name in DECLARED}


def test_each_imported_package_is_declared():
    """One that only comes with another may not come on every platform."""
    imported = set()
    for file in (ROOT / "sabart_chat").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                imported.update(alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
    providers = packages_distributions()
    outside = imported - sys.stdlib_module_names - {"sabart_chat"}
    assert {canonicalize_name(providers[name][0]) for name in outside} <= {*DECLARED, *PARTS_OF_DECLARED}
