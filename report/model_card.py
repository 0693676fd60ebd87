"""The card of an export: what it is, how good, what it learned from, and what it can give away."""

from collections.abc import Sequence
from typing import Any

from ..models.base import DetectorSpec
from ..models.exports.folder import Manifest
from ..models.llm.model import LanguageModel
from ..runs.markdown import plain, table

_USE = """```python
import affectbench

affectbench.load("path/to/this/folder").predict(["a text", "another"])
```

Any affectbench command takes this folder as `--detector`."""
_LABELS = {"human": "by people", "model": "model-labelled", "unstated": "not stated"}


def card(name: str, spec: DetectorSpec, results: Sequence[Any], manifest: Manifest) -> str:
    """`results` are rows of `results_of_detectors`."""
    emotions = ", ".join(manifest.emotions)
    what = (
        f"An emotion detector of the kind {spec.kind}, exported by affectbench "
        f"{manifest.affectbench} for texts in '{manifest.task.language}'. It names: {emotions}."
    )
    if spec.adapts:
        what += f" It was {'not ' * (not manifest.is_adapted)}adapted to the exporter's texts."
    sections = {
        f"# {plain(name)}": [plain(what), plain(spec.description), _USE, *_needs(spec)],
        "## Scores": [block for result in results for block in _scores(result)]
        or ["It has not been scored. Label a hundred of your texts, and benchmark it on them."],
        "## Thresholds": _thresholds(manifest),
        "## Training data": _training_data(manifest),
        "## Terms": _terms(spec, manifest),
        "## What it can reveal": ["It holds no training text.", *spec.reveals()],
    }
    blocks = (block for heading, rest in sections.items() if rest for block in (heading, *rest))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _needs(spec: DetectorSpec) -> list[str]:
    if not isinstance(spec, LanguageModel) or spec.runner != "endpoint":
        return []
    return ["It names no server and no key. Add them: `FOLDER,url=ADDRESS,api_key_env=VARIABLE`."]


def _interval(low: float | None, high: float | None) -> str:
    return "too few texts" if low is None or high is None else f"{low:.3f} to {high:.3f}"


def _scores(result: Any) -> list[str]:
    which = f"of its {result.scored_split} split" if result.scored_split else "of it"
    notes = [f"{result.n:,} texts {which}{', a sample' * result.sampled}."]
    if result.training == "cross-validation":
        notes.append("The scores are cross-validated; the exported model then learned from all.")
    if result.label_origin == "model":
        notes.append(
            "These texts are model-written and model-labelled: the scores are not results."
        )
    if result.leaked_texts is None:
        notes.append("Whether it had met some of them in training is unknown.")
    elif result.leaked_texts:
        notes.append(
            f"It had met {result.leaked_texts:,} of them, or near-duplicates, in training."
        )
    overall = ("macro-F1", result.macro_f1, result.macro_f1_low, result.macro_f1_high)
    rows = [
        {"": name, "F1": value, "95% interval": "" if value is None else _interval(low, high)}
        for name, value, low, high in (overall, *result.by_emotion)
    ]
    return [f"### {plain(result.corpus)}", plain(" ".join(notes)), table(rows)]


def _thresholds(manifest: Manifest) -> list[str]:
    if not manifest.thresholds:
        return []
    rows = [{"emotion": name, "present from": each} for name, each in manifest.thresholds.items()]
    return [table(rows)]


def _training_data(manifest: Manifest) -> list[str]:
    if not manifest.training_data:
        return ["Unknown." if manifest.training_data is None else "None."]
    rows = [
        {
            "corpus": each.corpus,
            "language": each.language,
            "texts": f"{each.texts:,}",
            "labels": _LABELS[each.label_origin],
            "credit": each.credit,
        }
        for each in manifest.training_data
    ]
    return [
        table(rows),
        "What its teacher had learned from is unknown." * manifest.has_unknown_training_data,
    ]


def _terms(spec: DetectorSpec, manifest: Manifest) -> list[str]:
    terms = [spec.terms] + [
        f"{each.corpus}: {each.terms or 'none stated'}" for each in manifest.training_data or ()
    ]
    terms += [f"{model}: its own licence" for model in dict.fromkeys(_models(manifest.spec))]
    return [
        "\n".join(f"- {plain(each)}" for each in dict.fromkeys(terms) if each) or "None stated."
    ]


def _models(value: Any) -> list[str]:
    """The pretrained models that a spec's fields name, at any depth."""
    if isinstance(value, list):
        return [model for inner in value for model in _models(inner)]
    if not isinstance(value, dict):
        return []
    own = [value["model"]] if isinstance(value.get("model"), str) else []
    return own + _models(list(value.values()))
