"""The demo values that earlier releases stored as their deployments' defaults, for taking them out."""

from typing import Any

_DRY_RUN = {"budget": {"dry_run": True}}
RELEASED_DEFAULTS: dict[str, dict[str, Any]] = {
    "import-predictions": {
        "file": "catalog://data/demo-guesses.csv",
        "corpus": "demo",
        "detector": "punctuation",
    },
    "predict": {
        "file": "catalog://data/demo-ptbr.csv",
        "detector": "lexicon",
        "output": "store://demo-labelled.csv",
    },
    "sample": {
        "corpus": "demo-posts",
        "size": 180,
        "emotions": ["anger", "fear", "joy"],
        "by": ["date:month"],
        "seed": 1,
        "output": "store://demo-posts-sheet.xlsx",
    },
    "add-labels": {
        "file": "catalog://data/demo-sheet.csv",
        "corpus": "demo-posts",
        "label_origin": "model",
    },
    "distill": {"teacher": "lexicon", "corpus": "demo-posts", "name": "demo-student"},
    "export": {"detector": "tfidf", "trained_on": "demo", "output": "store://demo-tfidf"},
    "translate": {"translation": {"corpus": "demo", "model": "smollm", "to": "en"}} | _DRY_RUN,
    "synthesize": {"synthesis": {"name": "my-news", "model": "smollm"}} | _DRY_RUN,
    "frame": {"request": {"corpus": "demo", "word": "medo", "synonyms": False}},
    "compare-translations": {"corpus_a": "demo", "corpus_b": "demo", "detector": "lexicon"},
}
