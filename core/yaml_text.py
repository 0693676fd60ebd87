"""Reading users' YAML strictly: with bounded size, no surprising types and no repeated keys."""

import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml

from .errors import UserError

MAX_SPEC_BYTES = 2**18
_MAX_DEPTH = 30
_MAX_ALIASED_VALUES = 10_000
_TAG_PREFIX = "tag:yaml.org,2002:"


class _SpelledFloat(float):
    """A float that keeps its spelling, for string fields in which 1.10 is not 1.1."""

    spelling: str

    def __str__(self) -> str:
        return self.spelling


class _BoundedLoader(yaml.SafeLoader):
    """Refuses deep nesting, large alias expansions and repeated keys while it parses."""

    def __init__(self, content: bytes | str) -> None:
        super().__init__(content)
        self.depth = 0
        self.value_count = 0
        self.aliased_count = 0
        self.node_sizes: dict[int, int] = {}  # The number of values in each finished node, by id.

    def compose_node(self, parent: Any, index: Any) -> Any:
        mark = self.peek_event().start_mark
        is_alias = self.check_event(yaml.AliasEvent)
        if self.depth == _MAX_DEPTH:
            raise _yaml_error(f"it is nested over {_MAX_DEPTH} levels deep", mark)
        count_before = self.value_count
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        if is_alias:
            self._count_alias(node, mark)
        else:
            self.value_count += 1
            self.node_sizes[id(node)] = self.value_count - count_before
            _check_unique_keys(node)
        return node

    def _count_alias(self, node: Any, mark: Any) -> None:
        size = self.node_sizes.get(id(node))
        if size is None:
            raise _yaml_error("an alias refers to a value that holds it", mark)
        self.value_count += size
        self.aliased_count += size
        if self.aliased_count > _MAX_ALIASED_VALUES:
            raise _yaml_error(f"its aliases expand to over {_MAX_ALIASED_VALUES:,} values", mark)


class _StringLoader(_BoundedLoader):
    """Reads every scalar as a string."""

    yaml_implicit_resolvers = {}


class _TypedLoader(_BoundedLoader):
    """Reads numbers, true, false and null as such, but `no`, `007` and `1:30` as strings."""

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        kind = node.tag.removeprefix(_TAG_PREFIX)
        text = node.value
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
            raise _yaml_error(problem, node.start_mark) from None
        if kind == "float":
            value = _SpelledFloat(value)
            value.spelling = text
        return value


def _yaml_error(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def _check_unique_keys(node: Any) -> None:
    if not isinstance(node, yaml.MappingNode):
        return
    seen: set[Hashable] = set()
    for key, _ in node.value:
        if isinstance(key, yaml.ScalarNode):
            if key.value in seen:
                raise _yaml_error(f"the key '{key.value[:60]}' is repeated", key.start_mark)
            seen.add(key.value)


def parse_yaml(content: bytes | str, source: str, typed: bool = True) -> Any:
    """Parse YAML, raising a `UserError` with the line if it is not valid.

    Args:
        content: The document.
        source: What an error calls the document, such as its path.
        typed: If false, every scalar is read as a string.
    """
    try:
        return yaml.load(content, _TypedLoader if typed else _StringLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or "it is not UTF-8 text"
        if "alias" in str(getattr(error, "context", "")):
            problem = "a value that starts with * needs quotes around it"
        elif problem == "mapping values are not allowed here":
            problem = "a value with a colon needs quotes around it, or the line is indented wrongly"
        raise UserError(f"{source}{place} is not valid YAML: {problem}.") from None


def read_yaml(path: Path, typed: bool = True, max_bytes: int = MAX_SPEC_BYTES) -> Any:
    """Read a YAML file of at most `max_bytes`, as `parse_yaml` does."""
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > max_bytes:
        raise UserError(f"{path} is over the limit of {max_bytes // 1024:,} kB.")
    return parse_yaml(content, str(path), typed)
