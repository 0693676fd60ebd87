"""What every flow run has: its record, summary, budget, output files and work pools."""
