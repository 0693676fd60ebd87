"""What a reference to a corpus stands for: a stored version, or a spec to read."""

from collections.abc import Sequence

from ..core.corpus_spec import CorpusSpec
from ..core.errors import UserError, choices
from ..core.paths import user_path
from ..core.specs import is_spec_file
from ..corpora.sources import matching
from ..db import corpora
from ..db.corpora import Version
from ..runtime.progress import log
from ..runtime.spec_files import catalog_names, corpus_spec


def stored_corpus(reference: str, also_known: Sequence[str] = ()) -> Version | None:
    """None for a spec file, which is read each time, and for a catalog name that is not stored yet."""
    if is_spec_file(reference):
        return None
    stored = corpora.current_version(reference)
    if not stored and reference not in catalog_names("corpora"):
        known = sorted({*corpora.stored_names(), *catalog_names("corpora"), *also_known})
        raise UserError(f"There is no corpus '{reference}'. {choices(reference, known)}")
    return stored


def spec_to_read_again(name: str) -> CorpusSpec | None:
    """For a stored corpus whose own files may have changed."""
    stored = corpora.current_version(name)
    if not stored or "files" not in stored.source:
        return None
    is_built_in = name in catalog_names("corpora")
    spec = corpus_spec(name) if is_built_in else CorpusSpec.model_validate(stored.source)
    paths = [source.path for source in spec.files if source.path and "://" not in source.path]
    if gone := [path for path in paths if not matching(user_path(path))]:
        log.warning(
            "%s is not on this machine, so %s stays at version %d", gone[0], name, stored.version
        )
        return None
    return None if all(source.download for source in spec.files) else spec
