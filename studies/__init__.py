"""Studies: lists of steps in a YAML file, and the plan for running them."""
