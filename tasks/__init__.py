"""Prefect tasks. Each joins the other folders for one unit of work, and takes ids, not data."""

from ..core.prefect_settings import default_to_workspace

default_to_workspace()
