"""From stored texts and predictions to stored scores. Free of Prefect, since upgrades run it too."""
