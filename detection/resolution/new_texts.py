"""What to ask of a detector about texts that are in no corpus.

`affectbench.load` uses this too, so it must import neither Prefect nor the warehouse.
"""

from collections.abc import Sequence
from dataclasses import replace

from ...core.corpus import DetectionTask
from ...core.errors import UserError
from ...core.labels import PLUTCHIK, emotion_name
from ...core.options import option
from ...corpora.languages import likely_language
from ...corpora.spec import Layout
from ...models.base import DetectorSpec
from ...models.exports.folder import Export
from ...workspace.progress import log


def task_for_new_texts(
    spec: DetectorSpec,
    corpus_task: DetectionTask | None,
    language: str | None,
    layout: Layout,
    first_texts: Sequence[str],
) -> DetectionTask:
    """Return the language and the emotions to ask for.

    The language is the given one, else the corpus's, else the export's, else detected from
    `first_texts`. The emotions are the corpus's, else the layout's, else the export's, else
    Plutchik's eight.
    """
    emotions = tuple(map(emotion_name, layout.emotions))
    known_task = corpus_task
    if spec.export:
        exported_task = Export.open(spec.export).task
        if spec.is_fitted_export and language not in (None, exported_task.language):
            raise UserError(f"{spec.name} was made for texts in '{exported_task.language}'.")
        language = language or (corpus_task or exported_task).language
        if not corpus_task and not emotions:
            known_task = exported_task
    if known_task:
        return replace(known_task, language=language or known_task.language)

    single_label = layout.labels == "single"
    return DetectionTask(
        language=language or _detect_language(first_texts),
        emotions=emotions or PLUTCHIK,
        single_label=single_label,
        has_neutral=not single_label,
    )


def _detect_language(texts: Sequence[str]) -> str:
    language = likely_language(texts)
    if not language:
        raise UserError(
            f"The language of these texts is not clear. Add {option('language')}, as in pt or en."
        )
    log.info("The texts look like '%s'. Use %s if they are not.", language, option("language"))
    return language
