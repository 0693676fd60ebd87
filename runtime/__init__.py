"""Where work runs: the workspace, processes, the machine, the store, pools and recovery."""

from ..core.systems import check_system

check_system()
