"""Drawing the texts that a teacher is to label, and storing its student."""

from ..corpora.queries.versions import CorpusVersion
from ..detection.distillation.students import store_student
from ..detection.distillation.training_set import draw_distillation_set
from ..models.students.spec import StudentSpec
from ..runs.decorators import task
from ..runs.run import Run


@task("draw texts of {version.corpus}")
def draw_unlabelled_texts(version: CorpusVersion, size: int | None, share: float | None) -> int:
    """Draw a distillation set from a corpus, and return its id."""
    return draw_distillation_set(version, size, share)


@task("name {spec.name}")
def register_student(spec: StudentSpec, run: Run) -> None:
    """Store a student, so that any other run takes its name as a detector."""
    store_student(spec)
    run.summary.add("Result", f"{spec.name} is a detector now. Give its name to any other run.")
