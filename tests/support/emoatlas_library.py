import sys
import warnings

from affectbench.models.lexicons import nrc
from affectbench.workspace.settings import Settings


def library(language):
    """The real EmoAtlas, on the same spaCy pipeline as ours."""
    if str(nrc.installed_release()) not in sys.path:
        sys.path.append(str(nrc.installed_release()))
    with warnings.catch_warnings(action="ignore"):
        from emoatlas import EmoScores

    return EmoScores(nrc.language_name(language), Settings().spacy_pipeline(language))
