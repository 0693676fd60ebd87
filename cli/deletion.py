"""The `delete` and `rename` commands."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..core.errors import UserError
from .common import connect_prefect, is_confirmed

if TYPE_CHECKING:
    from ..deletion.procedure import Listing

app = typer.Typer()
delete_app = typer.Typer(
    help="Remove a corpus, texts or a detector for good.", no_args_is_help=True
)
rename_app = typer.Typer(help="Give a corpus or a detector another name.", no_args_is_help=True)
app.add_typer(delete_app, name="delete")
app.add_typer(rename_app, name="rename")
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")]
Name = Annotated[str, typer.Argument(help="Its name in the warehouse.")]
NewName = Annotated[str, typer.Argument(help="Its new name.")]
WholeFiles = Annotated[
    bool,
    typer.Option("--whole-files", help="Delete a file of the store whose rows cannot be removed."),
]


@delete_app.command("corpus")
def delete_corpus(name: Name, yes: Yes = False, whole_files: WholeFiles = False) -> None:
    """Delete a corpus, and all that was made from it.

    Every version of it is deleted.
    """
    _delete(yes, whole_files, kind="corpus", name=name)


@delete_app.command("texts")
def delete_texts(
    corpus: Annotated[str, typer.Argument(help="The corpus that holds the texts.")],
    ids: Annotated[
        list[str],
        typer.Option(
            "--id", metavar="ID...", help="The texts' ids, as in the view `corpus_texts`."
        ),
    ],
    # An option takes one value, so in `--id A B C` this argument takes B and C.
    more_ids: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    yes: Yes = False,
    whole_files: WholeFiles = False,
) -> None:
    """Delete texts from all versions, and all that was made from them."""
    all_ids = sorted({*ids, *(more_ids or ())})
    _delete(yes, whole_files, kind="texts", name=corpus, ids=all_ids)


@delete_app.command("detector")
def delete_detector(name: Name, yes: Yes = False) -> None:
    """Delete a detector from every corpus.

    That covers its results, predictions, raw answers and trained models.
    """
    _delete(yes, kind="detector", name=name)


def _delete(yes: bool, whole_files: bool = False, **request_fields: Any) -> None:
    """List what a deletion removes and leaves, ask for confirmation, and carry it out."""
    from ..deletion.request import DeletionRequest
    from .tables import print_line

    def confirm(listing: "Listing") -> None:
        print_line("\n  - ".join(["This removes:", *listing.deleted]))
        print_line("\n  - ".join(["This stays, or is out of reach:", *listing.remaining]))
        if not yes and not is_confirmed("Delete? There is no way back."):
            raise UserError("Nothing was deleted. Answer y, or pass --yes.")

    connect_prefect()
    from ..deletion.procedure import delete

    delete(DeletionRequest(**request_fields), confirm, whole_files)
    print_line("Deleted.")


@rename_app.command("corpus")
def rename_corpus(old: Name, new: NewName) -> None:
    """Rename a corpus, with its versions, results and groupings.

    Afterwards, change the specs and schedules that name it.
    """
    from ..db import renaming
    from ..runs.queries.runs import without_runs

    new = renaming.clean_name(new)
    renaming.check_corpus_name(new)
    with without_runs():
        renaming.rename_corpus(old, new)
    print("Renamed. Specs and schedules that have the old name need the new one.")


@rename_app.command("detector")
def rename_detector(old: Name, new: NewName) -> None:
    """Rename a detector in its results on every corpus."""
    from ..db import renaming
    from ..detection.queries import students
    from ..runs.queries.runs import without_runs

    new = renaming.clean_name(new)
    renaming.check_not_baseline(old, new)
    is_student = old in students.student_specs()
    if is_student:
        from ..detection.distillation.students import check_student_name

        check_student_name(new)
    with without_runs():
        renaming.rename_detector(old, new)
    if is_student:  # A student has no spec file to change.
        print("Renamed.")
    else:
        print("Renamed. Give its spec the new `name` too, or its next run shows under the old one.")
