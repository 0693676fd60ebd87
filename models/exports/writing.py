"""Writing an export."""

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
from ..base import TRAINING_FACTS, DetectorSpec
from ..encoders.fine_tuned import FineTunedSpec
from ..hub import Pretrained
from ..identity import are_specs, deciding_fields
from .folder import CARD, CARRIED_ALONG, CHECKSUMS, MANIFEST, MODEL, OWN_FILE, Manifest, files_in

_PICKLES = (
    "*.ckpt",
    "*.joblib",
    "*.pickle",
    "*.pkl",
    "*.pt",
    "*.pth",
    "pytorch_*.bin",
    "*args.bin",
)
_OF_A_PRETRAINED_MODEL = (
    *("*.safetensors", "*.safetensors.index.json", "*config.json", "tokenizer.json", "vocab.*"),
    *("*tokens*.json", "merges.txt", "*.model", "*.codes", "chat_template.*"),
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
    """The folder appears whole or not at all. `check_may_replace` raises if what is there must stay."""
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix=".affectbench-") as scratch:
        (draft := Path(scratch, "draft")).mkdir()
        manifest = Manifest(
            affectbench=version("affectbench"),
            spec=_portable(spec, draft) | spec.model_dump(mode="json", include=CARRIED_ALONG),
            implementation=spec.implementation,
            task=task,
            emotions=list(spec.emotions(task)),
            is_adapted=spec.adapts and trained is not None,
            thresholds=_copy_model(spec, trained, draft / MODEL) if trained else None,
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


def _copy_model(spec: DetectorSpec, trained: Path, target: Path) -> dict[str, float] | None:
    """Returns its thresholds."""
    for name in {*files_in(trained)} - {TRAINING_FACTS, *spec.unexported}:
        if any(map(Path(name).match, _PICKLES)):
            raise UserError(
                f"{spec.name} saves {name}, which may be a pickle. An export holds none."
            )
        _copy(trained / name, target / name)
    return json.loads((trained / TRAINING_FACTS).read_text())["details"].get("thresholds")


def _portable(spec: Spec, draft: Path) -> dict[str, Any]:
    """Its fields, with each hub model pinned, and each local file copied in."""
    fields = deciding_fields(spec)
    for name in fields:
        if isinstance(value := getattr(spec, name), Spec):
            fields[name] = _portable(value, draft)
        elif are_specs(value):
            fields[name] = [_portable(each, draft) for each in value]
        elif value and name in spec.locations():
            is_replaced = isinstance(spec, FineTunedSpec) and name == "model" and not spec.lora_rank
            fields[name] = OWN_FILE + (MODEL if is_replaced else _copy_in(str(value), name, draft))
    if isinstance(spec, Pretrained) and spec.is_on_hub:
        fields["revision"] = spec.fingerprint()
    return fields


def _copy_in(reference: str, field: str, draft: Path) -> str:
    source, number = local_path(reference), len(list(draft.glob(f"{MODEL}/given/*"))) + 1
    name = f"{MODEL}/given/{number}-{field}"
    if source.is_file():
        _copy(source, draft / (name + source.suffix))
        return name + source.suffix
    if not any(source.glob("*.safetensors")):
        raise UserError(f"{source} has no .safetensors file, and an export holds no pickle.")
    for path in source.iterdir():  # Such a folder often holds its training's data and logs too.
        if path.is_file() and any(map(path.match, _OF_A_PRETRAINED_MODEL)):
            _copy(path, draft / name / path.name)
    return name


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
