"""Drawing the texts that a teacher is to label, and naming its student."""

from ..core.errors import UserError
from ..corpora.queries.versions import CorpusVersion
from ..detection.distillation.students import keep_student
from ..detection.queries import students
from ..models.students.distillation_set import LEAST_TEXTS, MOST_TEXTS, USUAL_TEXTS
from ..models.students.spec import StudentSpec
from ..runs.decorators import task
from ..runs.run import Run
from ..workspace.progress import log


@task("draw texts of {version.corpus}")
def draw_lesson(version: CorpusVersion, size: int | None, share: float | None) -> int:
    if size and share:
        raise UserError("Give --size or --share, not both.")
    if (there := students.teachable_texts(version)) < LEAST_TEXTS:
        split = f", outside its {version.scored_split} split" * bool(version.scored_split)
        raise UserError(
            f"{version.corpus} has {there} different texts without labels{split}, "
            f"and a student needs {LEAST_TEXTS}.\n"
            "Give --on a corpus of unlabelled texts, and --trained-on one with labels."
        )
    size = min(round(share * there) if share else size or USUAL_TEXTS, there)
    if not LEAST_TEXTS <= size <= MOST_TEXTS:
        raise UserError(
            f"A student learns from {LEAST_TEXTS} to {MOST_TEXTS:,} texts, not {size:,}."
        )
    log.info("The teacher labels %s of %s different unlabelled texts", f"{size:,}", f"{there:,}")
    return students.draw_lesson(version, size)


@task("name {spec.name}")
def name_student(spec: StudentSpec, run: Run) -> None:
    keep_student(spec)
    run.summary.add("Result", f"{spec.name} is a detector now. Give its name to any other run.")
