"""Running the command line as `python -m affectbench.cli`."""

from .main import main

main()
