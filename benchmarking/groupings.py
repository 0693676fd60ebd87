"""Groupings, which merge a corpus's emotions into fewer classes."""

from dataclasses import replace
from uuid import UUID

import numpy as np
from pydantic import Field

from ..core.corpus import DetectionTask
from ..core.errors import UserError, suggest_choices
from ..core.labels import ABSENT, NOT_ANNOTATED, PRESENT, emotion_name
from ..core.specs import Name, Spec, validate_spec
from ..corpora.queries.contents import load_corpus
from ..corpora.queries.versions import CorpusVersion
from ..corpora.storing import store_corpus
from ..workspace.progress import log
from ..workspace.spec_files import read_fields


class Grouping(Spec):
    """Keeps the texts that have one of these emotions, and relabels them with its group."""

    name: Name
    description: str = ""
    groups: dict[str, tuple[str, ...]] = Field(min_length=2)


def grouping_spec(reference: str) -> Grouping:
    """Read a grouping from its name in the catalog, its file, or its number of classes."""
    reference = f"{reference}-classes" if reference.isdigit() else reference
    return validate_spec(Grouping, read_fields("groupings", reference), reference)


def store_grouped_corpus(
    version: CorpusVersion, grouping: Grouping, run_id: UUID | None
) -> CorpusVersion:
    """Store the corpus `CORPUS/GROUPING`, or return `version` if the grouping changes nothing."""
    members = {
        emotion_name(group): [emotion_name(emotion) for emotion in emotions]
        for group, emotions in grouping.groups.items()
    }
    _check_members(members, grouping.name, version)
    if members == {emotion: [emotion] for emotion in version.emotions}:
        return version

    parent = load_corpus(version)
    columns = []
    for emotions in members.values():
        indices = [version.emotions.index(emotion) for emotion in emotions]
        columns.append(_merge_labels(parent.gold[:, indices]))
    gold = np.array(columns, np.int8).T
    kept = (gold == PRESENT).any(axis=1)
    if not kept.any():
        raise UserError(f"No text of {version.corpus} has an emotion of {grouping.name}.")
    grouped = replace(
        parent,
        name=f"{version.corpus}/{grouping.name}",
        task=DetectionTask(version.language, tuple(members), version.single_label, members=members),
        rows=parent.rows.filter(kept),
        gold=gold[kept],
        source={"grouping": grouping.name, "groups": members},
    )
    # Its texts follow its parent's, whose change the user has confirmed, so a warning is enough.
    return store_corpus(grouped, run_id, on_detaching=log.warning)


def _check_members(members: dict[str, list[str]], grouping: str, version: CorpusVersion) -> None:
    """Refuse unknown emotions, emotions in two groups, and empty groups."""
    listed = [emotion for emotions in members.values() for emotion in emotions]
    for emotion in listed:
        if emotion not in version.emotions:
            hint = suggest_choices(emotion, version.emotions)
            raise UserError(f"{grouping}: {version.corpus} has no emotion '{emotion}'. {hint}")
        if listed.count(emotion) > 1 or not all(members.values()):
            raise UserError(f"{grouping}: each group needs emotions that are in no other group.")


def _merge_labels(labels: np.ndarray) -> np.ndarray:
    """Merge columns of labels into one: present if any is, and absent only if all are."""
    unless_present = np.where((labels == NOT_ANNOTATED).any(axis=1), NOT_ANNOTATED, ABSENT)
    return np.where((labels == PRESENT).any(axis=1), PRESENT, unless_present)
