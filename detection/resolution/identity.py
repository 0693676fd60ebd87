"""Finding a detector's identity in the warehouse, or registering a new one.

An identity is the hash of a detector's fields: those of its spec that decide predictions, and its
inputs, which are the hashes of what it is trained on, adapted to or exported from.
"""

import json
from typing import Any

from ...core.corpus import DetectionTask
from ...core.hashing import digest
from ...models.base import DetectorSpec
from ...models.identity import identity_fields
from ...models.machine_defaults import in_each_precision, with_machine_defaults
from ..queries import detectors


def with_chosen_precision(
    spec: DetectorSpec, task: DetectionTask, inputs: dict[str, Any], on_gpu: bool
) -> DetectorSpec:
    """Return the spec with the precision and the batch size that suit the machine.

    A trainable detector that is already stored in another precision keeps that one, so that no
    other machine has to train it again.
    """
    best = with_machine_defaults(spec, on_gpu)
    if not spec.needs_training:
        return best
    alternatives = [other for other in in_each_precision(spec, on_gpu) if other != best]
    if alternatives:
        for candidate in (best, *alternatives):
            if _stored_equivalents(candidate, candidate.resolved(task) | inputs):
                return candidate
    return best


def find_or_register(spec: DetectorSpec, fields: dict[str, Any]) -> tuple[int, str]:
    """Return the id and the identity of the detector with these fields.

    A detector keeps the identity under which it was first stored, even if a later release adds a
    field with a default, or its files move.
    """
    stored = _stored_equivalents(spec, fields)
    if not stored:
        return detectors.register_detector(fields, guesses=spec.is_random_guesser)
    identity = digest(fields)
    if identity not in stored:
        identity = next(iter(stored))
    return stored[identity], identity


def _stored_equivalents(spec: DetectorSpec, fields: dict[str, Any]) -> dict[str, int]:
    """Return the id of each stored detector that predicts the same, by identity, oldest first."""
    as_stored = json.loads(json.dumps(fields))  # Tuples come back from the warehouse as lists.
    wanted = identity_fields(spec, as_stored)
    return {
        identity: detector_id
        for detector_id, identity, stored_fields in detectors.of_kind(spec.kind)
        if identity_fields(spec, stored_fields) == wanted
    }
