"""Keeping an API key with the provider that it is for."""

from fnmatch import fnmatch
from typing import Any
from urllib.parse import urlsplit

_KEY_FIELDS = ("api_key_env", "api_key_secret")


def without_foreign_key(fields: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """A spec's fields, without its key if the changes point it at another provider.

    A key goes with the address that it was written beside, and with the spec's `api_key_hosts`.
    A spec that has a key and no address leaves the choice to its user.
    """
    if "url" not in changes or not fields.get("url"):
        return fields
    try:
        old, new = (urlsplit(str(each["url"])) for each in (fields, changes))
        is_same = (old.scheme, old.hostname, old.port) == (new.scheme, new.hostname, new.port)
        is_listed = any(
            fnmatch(str(new.hostname), str(h)) for h in fields.get("api_key_hosts") or ()
        )
        is_providers = is_same or (is_listed and new.scheme == "https")
    except ValueError:
        is_providers = False
    if is_providers:
        return fields
    return {name: value for name, value in fields.items() if name not in _KEY_FIELDS}
