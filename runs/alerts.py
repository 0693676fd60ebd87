"""Emitting alerts as Prefect events, and the automation that sends a study's alerts to a webhook."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from prefect import get_client
from prefect.events import Event
from prefect.exceptions import ObjectNotFound
from prefect.runtime import flow_run

from ..core.errors import UserError
from ..core.hashing import digest

STUDY_FAILED_EVENT = "affectbench.study.failed"
_BODY = "{{ dict(event.payload, event=event.event, id=event.id | string) | tojson }}"


def corpus_topic(corpus: str) -> str:
    """Return the id of the related resource that all alerts about a corpus have."""
    return f"affectbench.corpus.{corpus}"


def study_topic(study: str) -> str:
    """Return the id of the related resource that all alerts about a study have."""
    return f"affectbench.study.{study}"


def emit_alert(name: str, resource: dict[str, str], topic: str, payload: dict[str, Any]) -> None:
    """Emit an event, and return once the server has it.

    Prefect's `emit_event` only queues an event, which a kill would then lose.
    """
    related = [{"prefect.resource.id": topic, "prefect.resource.role": "topic"}]
    if flow_run.id:  # Deleting the run then deletes its event too.
        run = f"prefect.flow-run.{flow_run.id}"
        related.append({"prefect.resource.id": run, "prefect.resource.role": "flow-run"})
    event = Event.model_validate(
        {"event": name, "resource": resource, "related": related, "payload": payload}
    )
    with get_client(sync_client=True) as client:
        client.request("POST", "/events", json=[event.model_dump(mode="json")])


def set_webhook(study: str, url: str, origin: str, corpora: Sequence[str]) -> None:
    """Create or update the automation that posts the alerts of a study and of its corpora.

    The URL is kept in a Webhook block, which Prefect encrypts. An automation that was switched off
    in the UI stays off. `origin` names the variable or the Secret that holds the URL.
    """
    from prefect.blocks.webhook import Webhook
    from prefect.events.actions import CallWebhook
    from prefect.events.schemas.automations import AutomationCore, EventTrigger
    from pydantic import SecretStr

    if not _is_web_address(url):
        raise UserError(f"{origin} holds no webhook URL. Write it as https://HOST/PATH.")
    block = Webhook.model_validate(
        {"url": SecretStr(url.strip()), "headers": {"Content-Type": "application/json"}}
    )
    block_id: Any = block.save(_block_name(study), overwrite=True, _sync=True)  # pyright: ignore
    topics = [study_topic(study), *map(corpus_topic, corpora)]
    trigger = EventTrigger.model_validate(
        {
            "expect": ["affectbench.*"],
            "match_related": {"prefect.resource.id": topics},
            "for_each": ["prefect.resource.id"],
            "within": timedelta(0),
            # An update sends only the fields that are set, and the server requires these.
            "type": "event",
            "posture": "Reactive",
        }
    )
    action = CallWebhook(block_document_id=block_id, payload=_BODY)
    automation = AutomationCore(name=_automation_name(study), trigger=trigger, actions=[action])
    with get_client(sync_client=True) as client:
        existing = next(iter(client.read_automations_by_name(automation.name)), None)
        if not existing:
            client.create_automation(automation)
        elif (existing.trigger, existing.actions) != (trigger, [action]):
            client.update_automation(
                existing.id, automation.model_copy(update={"enabled": existing.enabled})
            )


def remove_webhook(study: str) -> None:
    """Delete a study's automation and the block with its URL, if it has them."""
    with get_client(sync_client=True) as client:
        for automation in client.read_automations_by_name(_automation_name(study)):
            client.delete_automation(automation.id)
            with suppress(ObjectNotFound):
                block = client.read_block_document_by_name(_block_name(study), "webhook")
                client.delete_block_document(block.id)


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname)


def _automation_name(study: str) -> str:
    return f"Alerts of the study {study}"


def _block_name(study: str) -> str:
    return f"affectbench-study-{digest(study)[:12]}"
