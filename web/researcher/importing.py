"""Previewing an uploaded file as `ingest` would read it, and starting that flow."""

import json
import logging
from contextlib import suppress
from typing import Any

import yaml
from starlette.datastructures import QueryParams
from starlette.responses import Response

from ...core.errors import UserError
from ...core.labels import NOT_ANNOTATED, PRESENT
from ...core.yaml_text import parse_yaml
from ...corpora.building.build import build_from_parts, read_files
from ...corpora.building.sources import find_files
from ...corpora.languages import likely_language
from ...corpora.queries.versions import current_paths, current_version
from ...corpora.readers import open_rows
from ...corpora.references import spec_to_ingest
from ...corpora.request import IngestRequest
from ...corpora.spec import CorpusSpec, SourceFile
from ...workspace.files import SCHEME
from ...workspace.progress import captured_log
from ..rendering import render
from . import runs
from .fields import filled

_OWN_FIELDS = ("name", "language", "text_column", "group_column")
"""The options that have a field in the form. All others go into its box of YAML."""
_SHOWN_ROWS = 6
_ROWS_FOR_LANGUAGE = 200


def _request(form: dict[str, str]) -> IngestRequest:
    more = parse_yaml(form.get("more", ""), "The other options") or {}
    if not isinstance(more, dict):
        raise UserError("Write each of the other options on a line, as in `blanks: absent`.")
    own = {name: form[name] for name in (*_OWN_FIELDS, "detach_labels") if form.get(name)}
    return IngestRequest.from_options(more | own | {"corpus": SCHEME + form.get("file", "")})


def _given(form: QueryParams) -> dict[str, str]:
    return filled(form, *_OWN_FIELDS, "more", "detach_labels") | {"file": form.get("file", "")}


def start_import(form: QueryParams) -> Response:
    """Start `ingest` on an uploaded file."""
    request = _request(_given(form))
    spec_to_ingest(
        [str(request.corpus)], request.spec_fields()
    )  # A mistake need not wait for a run.
    return runs.start("ingest", request)


def preview(form: QueryParams) -> Response:
    """Read an uploaded file without storing it, and render the result with the form to import it."""
    given = _given(form)
    if "more" not in form:  # The file has just been uploaded.
        given = _earlier_options(form.get("corpus"), SCHEME + given["file"]) | given
    values: dict[str, Any] = {"problem": None, "build": None, "columns": [], "existing": None}
    notices: list[str] = []
    try:
        # Which language is named makes no difference to the reading.
        request = _request({"language": "en"} | given)
        spec = spec_to_ingest([str(request.corpus)], request.spec_fields())
        values["existing"] = current_version(spec.name)
        with captured_log(notices.append, logging.INFO, logging.WARNING):
            values |= _read(spec)
    except UserError as error:
        values["problem"] = str(error)
    if not values["columns"]:
        with suppress(UserError):
            source = SourceFile(path=SCHEME + given["file"])
            values["columns"] = open_rows(source, ["text"]).columns
    if "language" not in given and values["build"]:
        given["language"] = likely_language(values["texts"]) or ""
    return render("preview", given=given, notices=notices, **values)


def _earlier_options(corpus: str | None, reference: str) -> dict[str, str]:
    """Return the form's values for a new version: of this corpus, or of one read from this file."""
    readers = (name for name, path in current_paths() if path == reference)
    version = current_version(corpus or next(readers, ""))
    if not version:
        return {}
    source = version.source | {"name": version.corpus, "language": version.language}
    of_a_query = ("query", "database_env", "database_secret", "cursor_column")
    options = IngestRequest.options().keys() - {*_OWN_FIELDS, *of_a_query}
    more = {name: value for name, value in source.items() if name in options}
    own = {name: source[name] for name in _OWN_FIELDS if source.get(name)}
    return own | {"more": yaml.safe_dump(more, allow_unicode=True) if more else ""}


def _read(spec: CorpusSpec) -> dict[str, Any]:
    if spec.query:
        raise UserError("A query has no preview. Use the form of ingest in the Prefect UI.")
    encodings: dict[str, str] = {}
    parts = read_files(spec, find_files(spec), encodings)
    build = build_from_parts(parts, spec, (), encodings, ())
    corpus = build.corpus
    first_items = next(iter(corpus.rows.chunks())).head(_ROWS_FOR_LANGUAGE)
    rows = []
    for item, gold in zip(first_items.head(_SHOWN_ROWS).to_dicts(), corpus.gold, strict=False):
        present = [
            name for name, flag in zip(corpus.task.emotions, gold, strict=True) if flag == PRESENT
        ]
        labels = "not labelled" if (gold == NOT_ANNOTATED).all() else ", ".join(present) or "none"
        rows.append(item | {"labels": labels, "attributes": json.loads(item["attributes"])})
    return {
        "build": build,
        "rows": rows,
        "texts": first_items["text"].to_list(),
        "labelled": int(corpus.labelled_rows().sum()),
        "columns": [name for name in build.all_rows.columns if name],
    }
