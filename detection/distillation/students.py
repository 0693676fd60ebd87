"""Making a student's spec, storing it, and finding it again by its name."""

import re
from collections.abc import Sequence
from typing import Any

from ...core.corpus import DetectionTask, TrainingData
from ...core.errors import UserError
from ...core.hashing import digest
from ...core.specs import MAX_NAME_CHARACTERS, is_spec_file
from ...corpora.queries.versions import (
    CorpusVersion,
    as_training_data,
    current_version,
    get_version,
)
from ...models.base import DetectorSpec
from ...models.exports.folder import Export
from ...models.identity import deciding_fields
from ...models.registry import detector_spec
from ...models.students.spec import StudentSpec, Teaching
from ...models.terms import as_sentences
from ...workspace import files
from ...workspace.spec_files import catalog_names
from ..queries import students
from ..terms import spec_terms


def check_student_name(name: str) -> None:
    """Refuse a name that could not be given as a detector, or that another detector has."""
    is_too_long = len(name) > MAX_NAME_CHARACTERS
    if not re.fullmatch(r"\w[\w.-]*", name) or is_spec_file(name) or is_too_long:
        raise UserError(
            f"A student's name has up to {MAX_NAME_CHARACTERS} letters, digits, hyphens and dots."
        )
    if name in catalog_names("detectors") or students.is_name_of_other_detector(name):
        raise UserError(f"There already is a detector '{name}'. Choose another name.")


def student_template(reference: str) -> StudentSpec:
    """Return the spec of a kind of student, which has no teacher and no corpora yet."""
    spec = detector_spec(reference)
    if not isinstance(spec, StudentSpec) or spec.export or spec.teaching or spec.trained_on:
        raise UserError(f"'{reference}' is no kind of student. Choose student or student-minilm.")
    return spec


def make_student(
    template: StudentSpec,
    *,
    name: str,
    teacher: DetectorSpec,
    teacher_id: int | None,
    distillation_set_id: int,
    labelled: Sequence[CorpusVersion],
    task: DetectionTask,
) -> StudentSpec:
    """Return the spec of a new student. It inherits its teacher's terms and training data.

    Args:
        template: The kind of student.
        name: The student's name.
        teacher: The teacher's spec.
        teacher_id: The id of the teacher's stored predictions, or None if it needs training.
        distillation_set_id: The drawn texts that the teacher labels.
        labelled: The labelled corpora that were named to train on.
        task: The student's task, until it has labels to learn from.
    """
    inherited, training_corpora = _teachers_training(teacher)
    teacher_fields = teacher.model_dump(mode="json")
    for field in teacher.locations():  # A later run may start in another folder.
        if teacher_fields[field]:
            teacher_fields[field] = files.absolute_reference(teacher_fields[field])
    teachers_terms = as_sentences(spec_terms(teacher))
    labelled_ids = [version.id for version in labelled]
    teaching = Teaching(
        key=digest([distillation_set_id, teacher_fields, labelled_ids, deciding_fields(template)]),
        lesson=distillation_set_id,
        teacher=teacher_fields,
        teacher_id=teacher_id,
        task=task,
        labelled=tuple(labelled_ids),
        inherited=tuple(inherited),
    )
    return template.model_copy(
        update={
            "name": name,
            "description": f"A student of {teacher.name}",
            "teaching": teaching,
            "terms": f"Its teacher's: {teachers_terms}" if teachers_terms else "",
            "training_corpora": training_corpora,
            "trained_on": _labelled_corpora(teaching),
        }
    )


def _teachers_training(teacher: DetectorSpec) -> tuple[list[TrainingData], tuple[str, ...] | None]:
    """Return the training data that a teacher records, and the corpora declared for it.

    The corpora are None where some of its training data is unknown.
    """
    declared = teacher.training_corpora
    if not teacher.export:
        return teacher.built_in_training(), declared
    manifest = Export.open(teacher.export).manifest
    is_known = manifest.training_data is not None and not manifest.has_unknown_training_data
    if declared is None and is_known:
        declared = ()
    return manifest.training_data or [], declared


def store_student(spec: StudentSpec) -> None:
    """Store a student's spec under its name, in place of any earlier student of that name."""
    # It may be renamed, and its corpus may gain labels, so these two are filled in when it is read.
    fields = spec.model_dump(mode="json", include=spec.model_fields_set - {"name", "trained_on"})
    students.store_student_spec(spec.name, spec.require_teaching().lesson, fields)


def stored_students(name: str) -> dict[str, dict[str, Any]]:
    """Return the stored fields of all students, with those of the named one complete."""
    specs = students.student_specs()
    fields = specs.get(name)
    if fields:
        corpora = _labelled_corpora(Teaching.model_validate(fields["teaching"]))
        specs[name] = fields | {"name": name, "trained_on": corpora}
    return specs


def _labelled_corpora(teaching: Teaching) -> tuple[str, ...]:
    """Return the corpora named to train on, and the distilled corpus once that has labels."""
    names = [get_version(version_id).corpus for version_id in teaching.labelled]
    distilled = current_version(students.drawn_version(teaching.lesson).corpus)
    if distilled and distilled.emotions and as_training_data(distilled).texts:
        names.append(distilled.corpus)
    return tuple(dict.fromkeys(names))
