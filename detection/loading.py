"""Loading a resolved detector's model into memory."""

from functools import partial

from ..models.base import Context, Detector, DetectorSpec
from ..models.encoders.vectors import VectorCache
from ..models.grouped import load_grouped
from ..models.llm.model import LanguageModel
from ..runs.run import Run
from ..workspace.machine import free_gpu_memory
from ..workspace.settings import Settings
from .folders import VECTORS_FOLDER
from .resolution.resolved import Fold, ResolvedDetector
from .stored_chat import StoredChat


def load_model(
    detector: ResolvedDetector, fold: Fold, run: Run, is_private: bool = False
) -> Detector:
    """Load the detector's model for a fold. It must be trained already.

    With `is_private`, the model stores neither prompts nor vectors of the texts that it is given.
    """
    free_gpu_for(detector.spec, run)
    chat = partial(StoredChat, run=run, is_private=is_private)
    context = Context(
        detector.task, detector.folder(fold), chat, vector_cache(is_private), is_in_a_run=True
    )
    return load_grouped(detector.spec, context, detector.group_sources)


def free_gpu_for(spec: DetectorSpec, run: Run) -> None:
    """Unload whatever is on the GPU if this detector needs it. An LLM's session does so itself."""
    if spec.uses_gpu and not isinstance(spec, LanguageModel):
        run.session.release()
        free_gpu_memory()


def vector_cache(is_private: bool) -> VectorCache:
    """Return this machine's cache of text vectors. For private texts its size limit is zero."""
    settings = Settings()
    max_bytes = 0 if is_private else settings.vectors_gb * 2**30
    return VectorCache(settings.home / VECTORS_FOLDER, max_bytes)
