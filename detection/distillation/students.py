"""Making a student's spec, and finding it again by its name."""

import re
from collections.abc import Sequence

from ...core.corpus import DetectionTask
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
from ...models.registry import BEFORE_A_CHANGE, detector_spec, is_built_in_or_path
from ...models.students.spec import StudentSpec, Teaching
from ...workspace import files
from ...workspace.spec_files import catalog_names
from ..queries import students


def check_student_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w.-]*", name) or is_spec_file(name) or name[MAX_NAME_CHARACTERS:]:
        raise UserError(
            f"A student's name has up to {MAX_NAME_CHARACTERS} letters, digits, hyphens and dots."
        )
    if name in catalog_names("detectors") or students.names_another_kind(name):
        raise UserError(f"There already is a detector '{name}'. Choose another name.")


def blank_student(reference: str) -> StudentSpec:
    spec = detector_spec(reference)
    if not isinstance(spec, StudentSpec) or spec.export or spec.teaching or spec.trained_on:
        raise UserError(f"'{reference}' is no kind of student. Choose student or student-minilm.")
    return spec


def enrolled(
    blank: StudentSpec,
    name: str,
    teacher: DetectorSpec,
    lesson_id: int,
    labelled: Sequence[CorpusVersion],
    task: DetectionTask,
    teacher_id: int | None,
) -> StudentSpec:
    """It inherits its teacher's terms, and what is known of the teacher's training data."""
    inherited, declared = teacher.built_in_training(), teacher.training_corpora
    if teacher.export:
        manifest = Export.open(teacher.export).manifest
        is_known = manifest.training_data is not None and not manifest.has_unknown_training_data
        inherited, declared = (
            manifest.training_data or [],
            declared or (() if is_known else declared),
        )
    fields = teacher.model_dump(mode="json")
    fields |= {
        key: files.absolute_reference(fields[key]) for key in teacher.locations() if fields[key]
    }
    teaching = Teaching(
        key=digest([lesson_id, fields, [each.id for each in labelled], deciding_fields(blank)]),
        lesson=lesson_id,
        teacher=fields,
        teacher_id=teacher_id,
        task=task,
        labelled=tuple(each.id for each in labelled),
        inherited=tuple(inherited),
    )
    own = {"name": name, "description": f"A student of {teacher.name}", "teaching": teaching}
    own |= {"terms": teacher.terms and f"Its teacher's: {teacher.terms}"}
    own |= {"training_corpora": declared, "trained_on": _labelled_corpora(teaching)}
    return blank.model_copy(update=own)


def keep_student(spec: StudentSpec) -> None:
    fields = spec.model_dump(mode="json", include=spec.model_fields_set - {"name", "trained_on"})
    students.name_student(spec.name, spec.taught().lesson, fields)


def named_spec(reference: str) -> DetectorSpec:
    """Of any detector, a student too."""
    name = BEFORE_A_CHANGE.split(reference.strip())[0]
    known = {} if is_built_in_or_path(name) else students.student_specs()
    if fields := known.get(name):
        corpora = _labelled_corpora(Teaching.model_validate(fields["teaching"]))
        known[name] = fields | {"name": name, "trained_on": corpora}
    return detector_spec(reference, known)


def _labelled_corpora(teaching: Teaching) -> tuple[str, ...]:
    """Those that were named and, once it has labels to learn from, the lesson's own."""
    names = [get_version(version_id).corpus for version_id in teaching.labelled]
    own = current_version(students.lesson_version(teaching.lesson).corpus)
    if own and own.emotions and as_training_data(own).texts:
        names.append(own.corpus)
    return tuple(dict.fromkeys(names))
