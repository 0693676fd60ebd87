"""Where affectbench runs."""

import sys

from .errors import UserError


def check_system() -> None:
    if sys.platform == "win32":
        raise UserError("affectbench needs Linux or macOS. On Windows, run it in WSL 2.")
    if not (3, 11) <= sys.version_info < (3, 15):
        raise UserError(f"affectbench needs Python 3.11 to 3.14, not {sys.version.split()[0]}.")
