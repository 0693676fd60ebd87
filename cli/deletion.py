"""Commands that delete and rename."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..core.errors import UserError
from .common import connect_prefect, is_confirmed

if TYPE_CHECKING:
    from ..deletion.procedure import Listing

app = typer.Typer()
deleting = typer.Typer(help="Remove a corpus, texts or a detector for good.", no_args_is_help=True)
renaming = typer.Typer(help="Give a corpus or a detector another name.", no_args_is_help=True)
app.add_typer(deleting, name="delete")
app.add_typer(renaming, name="rename")
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
WholeFiles = Annotated[
    bool,
    typer.Option("--whole-files", help="Delete a file of the store whose rows cannot be removed."),
]


@deleting.command("corpus")
def delete_corpus(name: str, yes: Yes = False, whole_files: WholeFiles = False) -> None:
    """All its versions, and all that was made from them."""
    _delete(yes, whole_files, kind="corpus", name=name)


@deleting.command("texts")
def delete_texts(
    corpus: str,
    ids: Annotated[list[str], typer.Option("--id", metavar="ID...", help="As in `corpus_texts`.")],
    more: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    yes: Yes = False,
    whole_files: WholeFiles = False,
) -> None:
    """Some texts, from all versions, and all that was made from them."""
    _delete(yes, whole_files, kind="texts", name=corpus, ids=sorted({*ids, *(more or ())}))


@deleting.command("detector")
def delete_detector(name: str, yes: Yes = False) -> None:
    """Its results, predictions, raw answers and trained models, on every corpus."""
    _delete(yes, kind="detector", name=name)


def _delete(yes: bool, whole_files: bool = False, **request: Any) -> None:
    from ..deletion.request import DeletionRequest
    from .tables import say

    def confirm(listing: "Listing") -> None:
        for heading, lines in (
            ("This removes", listing.goes),
            ("This stays, or is out of reach", listing.stays),
        ):
            say("\n  - ".join([f"{heading}:", *lines]))
        if not yes and not is_confirmed("Delete? There is no way back."):
            raise UserError("Nothing was deleted. Answer y, or pass --yes.")

    connect_prefect()
    from ..deletion.procedure import delete

    delete(DeletionRequest(**request), confirm, whole_files)
    say("Deleted.")


@renaming.command("corpus")
def rename_corpus(old: str, new: str) -> None:
    """Its versions, results and groupings follow. Change the specs and schedules that name it."""
    from ..core.specs import is_spec_file
    from ..db import renaming
    from ..runs.queries import runs
    from ..workspace.spec_files import catalog_names

    if (new := _checked(new)) in catalog_names("corpora") or is_spec_file(new):
        raise UserError(f"'{new}' stands for a built-in corpus or a spec. Choose another name.")
    with runs.without_runs():
        renaming.rename_corpus(old, new)
    print("Renamed. Specs and schedules that have the old name need the new one.")


@renaming.command("detector")
def rename_detector(old: str, new: str) -> None:
    """Its results on every corpus follow."""
    from ..core.detections import BASELINES
    from ..db import renaming
    from ..detection.queries import students
    from ..runs.queries import runs

    if {old, new := _checked(new)} & {*BASELINES}:
        raise UserError("The baselines keep their names.")
    if is_student := old in students.student_specs():
        from ..detection.distillation.students import check_student_name

        check_student_name(new)
    with runs.without_runs():
        renaming.rename_detector(old, new)
    advice = " Give its spec the new `name` too, or its next run shows under the old one."
    print("Renamed." + advice * (not is_student))


def _checked(name: str) -> str:
    from ..core.specs import MAX_NAME_CHARACTERS

    if not 0 < len(name.strip()) <= MAX_NAME_CHARACTERS:
        raise UserError(f"A name has 1 to {MAX_NAME_CHARACTERS} characters.")
    return name.strip()
