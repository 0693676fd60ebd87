"""Jinja templates for prompts. A text is only passed in as a value, so it is never evaluated."""

import re
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, TemplateError
from jinja2.meta import find_undeclared_variables
from jinja2.sandbox import SandboxedEnvironment

from ...core.errors import UserError
from ...workspace.settings import CATALOG

_ENVIRONMENT = SandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_CONTROL_TOKEN = re.compile(
    r"<(?=[|｜/]?[A-Za-z][\w▁]*[|｜]?>)|\[(?=/?(INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_\w+)\])"
)


class Template:
    """A prompt template, compiled in Jinja's sandbox.

    Args:
        name: The name of a template in the catalog.
        user_file: A file to use in its place.
        required_variable: The variable that the template must use.
    """

    def __init__(
        self, name: str, user_file: Path | str | None = None, required_variable: str = "text"
    ) -> None:
        self.path = Path(user_file or CATALOG / "prompts" / f"{name}.jinja")
        try:
            self.source = self.path.read_text(encoding="utf-8-sig")
            self.compiled = _ENVIRONMENT.from_string(self.source)
        except (OSError, UnicodeError, TemplateError) as error:
            raise UserError(f"Cannot use the template {self.path}: {error}") from None
        if required_variable not in find_undeclared_variables(_ENVIRONMENT.parse(self.source)):
            raise UserError(f"The template {self.path} must hold {{{{ {required_variable} }}}}.")

    def render(self, **values: Any) -> str:
        """Return the prompt. If the template fails, the error lists the variables on offer."""
        try:
            return self.compiled.render(values).strip()
        except TemplateError as error:
            raise UserError(f"{self.path}: {error}. It can use: {', '.join(values)}.") from None


def without_control_tokens(text: str) -> str:
    """Put a zero-width space into what would be a control token, such as the end of a turn."""
    return _CONTROL_TOKEN.sub(lambda match: match[0] + "\u200b", text)
