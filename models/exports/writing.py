"""Writing a detector into a folder, with its manifest, model card and checksums."""

import json
import shutil
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ...core.corpus import DetectionTask, TrainingData
from ...core.errors import UserError
from ...core.hashing import checksum_list, file_digest
from ...core.specs import Spec
from ...workspace.files import local_path
from ..base import TRAINING_FACTS_FILE, DetectorSpec
from ..encoders.fine_tuned import FineTunedSpec
from ..hub import Pretrained
from ..identity import are_specs, deciding_fields
from .folder import (
    CARD,
    CHECKSUMS,
    EXPORT_PATH_PREFIX,
    EXPORTED_OPERATIONAL_FIELDS,
    MANIFEST,
    MODEL,
    Manifest,
    files_in,
)

_PICKLE_PATTERNS = (
    "*.ckpt",
    "*.joblib",
    "*.pickle",
    "*.pkl",
    "*.pt",
    "*.pth",
    "pytorch_*.bin",
    "*args.bin",
)
_PRETRAINED_MODEL_PATTERNS = (
    "*.safetensors",
    "*.safetensors.index.json",
    "*config.json",
    "tokenizer.json",
    "vocab.*",
    "*tokens*.json",
    "merges.txt",
    "*.model",
    "*.codes",
    "chat_template.*",
)


def write_export(
    folder: Path,
    spec: DetectorSpec,
    task: DetectionTask,
    trained: Path | None,
    training_data: list[TrainingData] | None,
    card: Callable[[Manifest], str],
    check_may_replace: Callable[[], None],
) -> None:
    """Write an export. The folder appears whole or not at all.

    Args:
        folder: Where to write it.
        spec: The detector.
        task: The task that it was resolved for.
        trained: The folder of its trained or adapted model, if it has one.
        training_data: The corpora that it learned from. None is unknown.
        card: Writes the text of the model card.
        check_may_replace: Raises if what is at `folder` must stay. It is called last.
    """
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix=".affectbench-") as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        fields = _portable_fields(spec, draft)
        fields |= spec.model_dump(mode="json", include=EXPORTED_OPERATIONAL_FIELDS)
        thresholds = None
        if trained:
            _copy_model(spec, trained, draft / MODEL)
            facts = json.loads((trained / TRAINING_FACTS_FILE).read_text())
            thresholds = facts["details"].get("thresholds")
        manifest = Manifest(
            affectbench=version("affectbench"),
            spec=fields,
            implementation=spec.implementation,
            task=task,
            emotions=list(spec.emotions(task)),
            is_adapted=spec.adapts and trained is not None,
            thresholds=thresholds,
            training_data=training_data,
            has_unknown_training_data=bool(training_data) and spec.training_corpora is None,
        )
        (draft / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n", "utf-8")
        (draft / CARD).write_text(card(manifest), "utf-8")
        checksums = {name: file_digest(draft / name) for name in files_in(draft)}
        (draft / CHECKSUMS).write_bytes(checksum_list(checksums))
        check_may_replace()
        if folder.exists():
            folder.rename(Path(scratch, "replaced"))
        draft.rename(folder)


def _copy_model(spec: DetectorSpec, trained: Path, target: Path) -> None:
    """Copy a trained model's files, and refuse one that may be a pickle, which can run code."""
    for name in set(files_in(trained)) - {TRAINING_FACTS_FILE, *spec.unexported}:
        if _matches_any(Path(name), _PICKLE_PATTERNS):
            raise UserError(
                f"{spec.name} saves {name}, which may be a pickle. An export holds none."
            )
        _copy(trained / name, target / name)


def _portable_fields(spec: Spec, draft: Path) -> dict[str, Any]:
    """Return a spec's fields, with each hub model pinned, and each local file copied into `draft`."""
    fields = deciding_fields(spec)
    for name in fields:
        value = getattr(spec, name)
        if isinstance(value, Spec):
            fields[name] = _portable_fields(value, draft)
        elif are_specs(value):
            fields[name] = [_portable_fields(nested, draft) for nested in value]
        elif value and name in spec.locations():
            # A model that was fine-tuned in full no longer needs its base.
            is_replaced = isinstance(spec, FineTunedSpec) and name == "model" and not spec.lora_rank
            path = MODEL if is_replaced else _copy_resource(str(value), name, draft)
            fields[name] = EXPORT_PATH_PREFIX + path
    if isinstance(spec, Pretrained) and spec.is_on_hub:
        fields["revision"] = spec.fingerprint()
    return fields


def _copy_resource(reference: str, field: str, draft: Path) -> str:
    """Copy the file or the pretrained model that a field names, and return its path in the export."""
    source = local_path(reference)
    number = len(list(draft.glob(f"{MODEL}/given/*"))) + 1
    name = f"{MODEL}/given/{number}-{field}"
    if source.is_file():
        _copy(source, draft / (name + source.suffix))
        return name + source.suffix
    if not any(source.glob("*.safetensors")):
        raise UserError(f"{source} has no .safetensors file, and an export holds no pickle.")
    for path in source.iterdir():  # Such a folder often holds its training's data and logs too.
        if path.is_file() and _matches_any(path, _PRETRAINED_MODEL_PATTERNS):
            _copy(path, draft / name / path.name)
    return name


def _matches_any(path: Path, patterns: tuple[str, ...]) -> bool:
    return any(path.match(pattern) for pattern in patterns)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
