"""Where work runs: the workspace, processes, the machine, the store, pools and recovery."""
