"""Preventing an API key from being sent to a provider other than its own."""

from fnmatch import fnmatch
from typing import Any
from urllib.parse import urlsplit

_KEY_FIELDS = ("api_key_env", "api_key_secret")


def without_foreign_key(fields: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Return a spec's fields, without its API key if `changes` point it at another provider.

    A key is valid for the spec's own `url` and for the hosts in its `api_key_hosts`. A spec that
    has a key but no `url` keeps the key for whichever URL the user gives.
    """
    if "url" not in changes or not fields.get("url"):
        return fields
    if _is_same_provider(fields, str(changes["url"])):
        return fields
    return {name: value for name, value in fields.items() if name not in _KEY_FIELDS}


def _is_same_provider(fields: dict[str, Any], new_url: str) -> bool:
    try:
        old = urlsplit(str(fields["url"]))
        new = urlsplit(new_url)
        if (old.scheme, old.hostname, old.port) == (new.scheme, new.hostname, new.port):
            return True
    except ValueError:
        return False
    host_patterns = fields.get("api_key_hosts") or ()
    is_listed = any(fnmatch(str(new.hostname), str(pattern)) for pattern in host_patterns)
    return is_listed and new.scheme == "https"
