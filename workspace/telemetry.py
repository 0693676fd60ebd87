"""Keeping libraries from reporting usage."""

import os


def turn_off_telemetry() -> None:
    """Turn off libraries' usage reports. Each package that uses such a library calls this first."""
    os.environ.update(
        DO_NOT_TRACK="1",
        GX_ANALYTICS_ENABLED="false",
        HF_HUB_DISABLE_TELEMETRY="1",
        ORT_DISABLE_TELEMETRY="1",
        PREFECT_SERVER_ANALYTICS_ENABLED="false",
        VLLM_NO_USAGE_STATS="1",
    )
