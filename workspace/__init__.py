"""The workspace and its machine: settings, files, the shared store and processes."""

from ..core.errors import check_system

check_system()
