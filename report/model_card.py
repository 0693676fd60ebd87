"""The model card of an exported detector: its use, scores, training data, terms and privacy."""

from collections.abc import Sequence
from typing import Any

from ..core.wording import MODEL_LABELS_NOTE, count_of
from ..models.base import DetectorSpec
from ..models.exports.folder import Manifest
from ..models.llm.model import LanguageModel
from ..runs.markdown import escape_markdown, markdown_table

_USAGE = """```python
import affectbench

affectbench.load("path/to/this/folder").predict(["a text", "another"])
```

Any affectbench command takes this folder as `--detector`."""
_LABEL_ORIGINS = {"human": "by people", "model": "model-labelled", "unstated": "not stated"}


def render_model_card(
    name: str, spec: DetectorSpec, results: Sequence[Any], manifest: Manifest
) -> str:
    """Write an export's model card in Markdown. `results` are rows of `results_of_detectors`."""
    scores = [block for result in results for block in _scores(result)]
    if not scores:
        scores = [
            "It has not been scored. Label a hundred of your texts, and benchmark it on them."
        ]
    introduction = [
        escape_markdown(_summary(spec, manifest)),
        escape_markdown(spec.description),
        _USAGE,
    ]
    sections = {
        f"# {escape_markdown(name)}": introduction + _requirements(spec),
        "## Scores": scores,
        "## Thresholds": _thresholds(manifest),
        "## Training data": _training_data(manifest),
        "## Terms": _terms(spec, manifest),
        "## What it can reveal": ["It holds no training text.", *spec.reveals()],
    }
    blocks = []
    for heading, body in sections.items():
        if body:
            blocks += [heading, *body]
    return "\n\n".join(block for block in blocks if block) + "\n"


def _summary(spec: DetectorSpec, manifest: Manifest) -> str:
    emotions = ", ".join(manifest.emotions)
    summary = (
        f"An emotion detector of the kind {spec.kind}, exported by affectbench "
        f"{manifest.affectbench} for texts in '{manifest.task.language}'. It names: {emotions}."
    )
    if spec.adapts:
        adapted = "adapted" if manifest.is_adapted else "not adapted"
        summary += f" It was {adapted} to the exporter's texts."
    return summary


def _requirements(spec: DetectorSpec) -> list[str]:
    """Say what a user must supply to run an exported LLM detector."""
    if not isinstance(spec, LanguageModel) or spec.runner != "endpoint":
        return []
    return ["It names no server and no key. Add them: `FOLDER,url=ADDRESS,api_key_env=VARIABLE`."]


def _interval(low: float | None, high: float | None) -> str:
    return "too few texts" if low is None or high is None else f"{low:.3f} to {high:.3f}"


def _scores(result: Any) -> list[str]:
    source = f"of its {result.scored_split} split" if result.scored_split else "of it"
    sample = ", a sample" if result.sampled else ""
    notes = [f"{count_of(result.n, 'text')} {source}{sample}."]
    if result.training == "cross-validation":
        notes.append("The scores are cross-validated; the exported model then learned from all.")
    if result.label_origin == "model":
        notes.append(MODEL_LABELS_NOTE)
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
    return [
        f"### {escape_markdown(result.corpus)}",
        escape_markdown(" ".join(notes)),
        markdown_table(rows),
    ]


def _thresholds(manifest: Manifest) -> list[str]:
    if not manifest.thresholds:
        return []
    rows = [
        {"emotion": name, "present from": threshold}
        for name, threshold in manifest.thresholds.items()
    ]
    return [markdown_table(rows)]


def _training_data(manifest: Manifest) -> list[str]:
    if not manifest.training_data:
        return ["Unknown." if manifest.training_data is None else "None."]
    rows = [
        {
            "corpus": data.corpus,
            "language": data.language,
            "texts": f"{data.texts:,}",
            "labels": _LABEL_ORIGINS[data.label_origin],
            "credit": data.credit,
        }
        for data in manifest.training_data
    ]
    if manifest.has_unknown_training_data:
        return [markdown_table(rows), "What its teacher had learned from is unknown."]
    return [markdown_table(rows)]


def _terms(spec: DetectorSpec, manifest: Manifest) -> list[str]:
    """List the terms of use of the detector, of its training corpora and of its pretrained models."""
    terms = spec.own_terms()
    for data in manifest.training_data or ():
        terms.append(f"{data.corpus}: {data.terms or 'none stated'}")
    terms += [f"{model}: its own licence" for model in _models(manifest.spec)]
    bullets = [f"- {escape_markdown(term)}" for term in dict.fromkeys(terms) if term]
    return ["\n".join(bullets) or "None stated."]


def _models(value: Any) -> list[str]:
    """Return the pretrained models that a spec's fields name, at any depth."""
    if isinstance(value, list):
        return [model for inner in value for model in _models(inner)]
    if not isinstance(value, dict):
        return []
    named_here = [value["model"]] if isinstance(value.get("model"), str) else []
    return named_here + _models(list(value.values()))
