"""What to ask of a detector about texts that are in no corpus."""

from collections.abc import Sequence
from dataclasses import replace

from ..core.corpus import DetectionTask
from ..core.errors import UserError
from ..core.labels import PLUTCHIK, emotion_name
from ..corpora.languages import likely_language
from ..corpora.spec import Layout
from ..models.base import DetectorSpec
from ..models.exports.folder import Export
from ..workspace.progress import log


def task_for_new_texts(
    spec: DetectorSpec,
    known: DetectionTask | None,
    language: str | None,
    layout: Layout,
    sample: Sequence[str],
) -> DetectionTask:
    """`known` is that of a corpus. The language is told from a sample if nothing else says."""
    emotions, single = tuple(map(emotion_name, layout.emotions)), layout.labels == "single"
    if spec.export:
        exported = Export.open(spec.export).task
        if spec.is_fitted_export and language not in (None, exported.language):
            raise UserError(f"{spec.name} was made for texts in '{exported.language}'.")
        language = language or (known or exported).language
        known = known or (None if emotions else exported)
    if known:
        return replace(known, language=language or known.language)
    if not language:
        if not (language := likely_language(sample)):
            raise UserError(
                "The language of these texts is not clear. Add --language, as in pt or en."
            )
        log.info("The texts look like '%s'. Use --language if they are not.", language)
    return DetectionTask(language, emotions or PLUTCHIK, single, has_neutral=not single)
