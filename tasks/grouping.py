"""Corpora made by grouping another's emotions."""

from dataclasses import replace

import numpy as np

from ..benchmarking.groupings import Grouping
from ..core.corpus import DetectionTask
from ..core.errors import UserError, suggest_choices
from ..core.labels import ABSENT, NOT_ANNOTATED, PRESENT, emotion_name
from ..corpora.queries.versions import CorpusVersion, load_corpus
from ..corpora.storing import store_corpus
from ..runs.decorators import task
from ..runs.run import run_id
from ..workspace.progress import log


@task("group {version.corpus} by {grouping.name}")
def group_emotions(version: CorpusVersion, grouping: Grouping) -> CorpusVersion:
    members = {emotion_name(k): [emotion_name(e) for e in v] for k, v in grouping.groups.items()}
    listed = [emotion for emotions in members.values() for emotion in emotions]
    for emotion in listed:
        if emotion not in version.emotions:
            known = suggest_choices(emotion, version.emotions)
            raise UserError(
                f"{grouping.name}: {version.corpus} has no emotion '{emotion}'. {known}"
            )
        if listed.count(emotion) > 1 or not all(members.values()):
            raise UserError(
                f"{grouping.name}: each group needs emotions that are in no other group."
            )
    if members == {emotion: [emotion] for emotion in version.emotions}:
        return version

    source, columns = load_corpus(version), []
    for emotions in members.values():
        labels = source.gold[:, [version.emotions.index(emotion) for emotion in emotions]]
        unknown = np.where((labels == NOT_ANNOTATED).any(axis=1), NOT_ANNOTATED, ABSENT)
        columns.append(np.where((labels == PRESENT).any(axis=1), PRESENT, unknown))
    gold = np.array(columns, np.int8).T
    if not (kept := (gold == PRESENT).any(axis=1)).any():
        raise UserError(f"No text of {version.corpus} has an emotion of {grouping.name}.")
    grouped = replace(
        source,
        name=f"{version.corpus}/{grouping.name}",
        task=DetectionTask(version.language, tuple(members), version.single_label, members=members),
        rows=source.rows.filter(kept),
        gold=gold[kept],
        source={"grouping": grouping.name, "groups": members},
    )
    # Its texts follow its parent's, whose change the user has confirmed.
    return store_corpus(grouped, run_id(), on_detaching=log.warning)
