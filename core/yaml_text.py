"""YAML as users write it: bounded in size, with no value retyped and no key overwritten."""

import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml

from .errors import UserError

MAX_SPEC_BYTES = 2**18
_MAX_DEPTH, _MAX_ALIASED_VALUES = 30, 10_000
_TAG = "tag:yaml.org,2002:"


class _Number(float):
    """Keeps its spelling for a field that wants text, where 1.10 is not 1.1."""

    spelling: str

    def __str__(self) -> str:
        return self.spelling


class _Bounded(yaml.SafeLoader):
    """Refuses what would take long to expand, while the text is still being read."""

    def __init__(self, content: bytes | str) -> None:
        super().__init__(content)
        self.depth, self.values, self.aliased = 0, 0, 0
        self.sizes: dict[int, int] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        mark, is_alias = self.peek_event().start_mark, self.check_event(yaml.AliasEvent)
        if self.depth == _MAX_DEPTH:
            raise _fault(f"it is nested over {_MAX_DEPTH} levels deep", mark)
        self.depth, before = self.depth + 1, self.values
        node = super().compose_node(parent, index)
        self.depth -= 1
        if not is_alias:
            self.values += 1
            self.sizes[id(node)] = self.values - before
            _check_keys(node)
        elif (size := self.sizes.get(id(node))) is None:
            raise _fault("an alias refers to a value that holds it", mark)
        else:
            self.values, self.aliased = self.values + size, self.aliased + size
            if self.aliased > _MAX_ALIASED_VALUES:
                raise _fault(f"its aliases expand to over {_MAX_ALIASED_VALUES:,} values", mark)
        return node


class _Texts(_Bounded):
    """Every value is text."""

    yaml_implicit_resolvers = {}


class _Typed(_Bounded):
    """Numbers, true, false and null are typed. `no`, `007` and `1:30` stay text."""

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        kind, text = node.tag.removeprefix(_TAG), node.value
        try:
            if kind == "int" and not re.fullmatch(r"0|-?[1-9]\d{0,99}", text):
                return text
            if kind == "bool" and text.lower() not in ("true", "false"):
                return text
            if kind == "float" and ":" in text:
                return text
            value = super().construct_object(node, deep)
        except (ValueError, TypeError, AttributeError, KeyError):
            what = "date" if kind == "timestamp" else kind
            problem = f"{str(text)[:40]} is not a {what}; if it is text, put it in quotes"
            raise _fault(problem, node.start_mark) from None
        if kind == "float":
            value = _Number(value)
            value.spelling = text
        return value


def _fault(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def _check_keys(node: Any) -> None:
    seen: set[Hashable] = set()
    for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
        if isinstance(key, yaml.ScalarNode):
            if key.value in seen:
                raise _fault(f"the key '{key.value[:60]}' is repeated", key.start_mark)
            seen.add(key.value)


def parse_yaml(content: bytes | str, source: str, typed: bool = True) -> Any:
    try:
        return yaml.load(content, _Typed if typed else _Texts)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or "it is not UTF-8 text"
        if "alias" in str(getattr(error, "context", "")):
            problem = "a value that starts with * needs quotes around it"
        raise UserError(f"{source}{place} is not valid YAML: {problem}.") from None


def read_yaml(path: Path, typed: bool = True, max_bytes: int = MAX_SPEC_BYTES) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > max_bytes:
        raise UserError(f"{path} is over the limit of {max_bytes // 1024:,} kB.")
    return parse_yaml(content, str(path), typed)
