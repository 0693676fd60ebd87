"""Completing a spec from the card of a dataset on the Hugging Face hub: files, splits, class names."""

import re
from typing import Any

from yaml import YAMLError

from ...core.errors import UserError, first_line, suggest_choices
from ...core.labels import normalize_name
from ...core.options import option
from ...core.wording import format_list
from ...workspace import addresses
from ...workspace.progress import log
from ..spec import CorpusSpec, SourceFile
from .splits import SPLIT_NAMES

_DATASET = re.compile(r"(hf://datasets/[^/]+/(?P<name>[^/@]+)(?:@[^/]+)?)(?P<path>/.+)?/?")
_DATA_SUFFIXES = (".parquet", ".jsonl", ".jsonl.gz", ".csv", ".csv.gz", ".tsv")


def dataset_name(reference: str) -> str | None:
    """Return a dataset's name if a reference is to the whole dataset, and not to files in it."""
    match = _DATASET.fullmatch(reference)
    return match["name"] if match and not match["path"] else None


def with_hub_metadata(spec: CorpusSpec) -> CorpusSpec:
    """Replace a whole dataset by its files, and fill in what its card says and the user did not."""
    paths = [file.path or "" for file in spec.files]
    is_whole = len(paths) == 1 and dataset_name(paths[0])
    if spec.subset and not is_whole:
        raise UserError(
            f"{option('subset')} goes with one address such as hf://datasets/OWNER/NAME."
        )
    roots = {match[1] if (match := _DATASET.fullmatch(path)) else None for path in paths}
    root = roots.pop() if len(roots) == 1 else None
    if not root:
        return spec

    card = _read_card(root)
    changes: dict[str, Any] = {"subset": None, "credit": spec.credit or root}
    descriptions = _listed(card.get("dataset_info"))
    if is_whole:
        config = _choose_subset(root, _listed(card.get("configs")) or descriptions, spec.subset)
        changes["files"] = _files(root, config, spec.files[0])
        name = _subset_name(config)
        descriptions = [each for each in descriptions if _subset_name(each) == name]
    licences = _listed(card.get("license"))
    if licences and not spec.terms:
        changes["terms"] = f"Its card gives the licence {format_list(list(map(str, licences)))}"
    return spec.model_copy(update=changes | _class_names(descriptions, spec))


def _read_card(root: str) -> dict[str, Any]:
    """Return the YAML header of a dataset's README, which is empty if there is none."""
    from huggingface_hub import metadata_load

    address = f"{root}/README.md"
    if not addresses.fetch(address):
        return {}
    try:
        return metadata_load(addresses.copy_path(address)) or {}
    except (YAMLError, ValueError) as error:
        raise UserError(f"{address} cannot be read: {first_line(error)}") from None


def _listed(value: Any) -> list[Any]:
    """Return a field of a card as a list, since a card may give one value without it."""
    return value if isinstance(value, list) else [value] if value else []


def _subset_name(config: dict[str, Any]) -> str:
    return str(config.get("config_name", "default"))


def _choose_subset(root: str, configs: list[dict[str, Any]], wanted: str | None) -> dict[str, Any]:
    by_name = {_subset_name(config): config for config in configs} or {"default": {}}
    if wanted:
        if wanted not in by_name:
            raise UserError(f"{root} has no subset '{wanted}'. {suggest_choices(wanted, by_name)}")
        return by_name[wanted]
    defaults = [
        name for name, config in by_name.items() if config.get("default") or name == "default"
    ]
    if len(by_name) > 1 and not defaults:
        raise UserError(
            f"{root} has several subsets. Choose one with {option('subset')}: "
            f"{format_list(list(by_name), 30)}."
        )
    return by_name[(defaults or list(by_name))[0]]


def _files(root: str, config: dict[str, Any], entry: SourceFile) -> tuple[SourceFile, ...]:
    """Return the patterns of a subset's files, each with its split if the card gives one."""
    folder = "/".join(filter(None, [root, config.get("data_dir")]))
    if not config.get("data_files"):
        if _subset_name(config) != "default" and not config.get("data_dir"):
            folder += f"/{_subset_name(config)}"
        return (entry.model_copy(update={"path": _data_pattern(folder)}),)
    files = []
    for group in _listed(config["data_files"]):
        name, patterns = (group["split"], group["path"]) if isinstance(group, dict) else ("", group)
        split = SPLIT_NAMES.get(normalize_name(name))
        if name and not split and len(_listed(config["data_files"])) > 1:
            log.warning("Left out the split '%s', which is not train, dev or test", name)
            continue
        files += [
            entry.model_copy(update={"path": f"{folder}/{pattern}", "split": split})
            for pattern in _listed(patterns)
        ]
    if not files:
        raise UserError(f"{root} has no train, dev or test split. Name its files, with a pattern.")
    return tuple(files)


def _data_pattern(folder: str) -> str:
    """Return the pattern of a folder's data files, whose names then say their splits."""
    names = addresses.sizes_under(folder)
    for suffix in _DATA_SUFFIXES:
        if any(name.endswith(suffix) for name in names):
            return f"{folder}/**/*{suffix}"
    raise UserError(
        f"{folder} has no Parquet, JSON Lines or CSV file. A loading script is never run. "
        "For a private dataset, set HF_TOKEN."
    )


def _class_names(descriptions: list[dict[str, Any]], spec: CorpusSpec) -> dict[str, Any]:
    """Return the label column and its class names, if the subsets in question all have the same."""
    if spec.label_names or spec.label_map or spec.label_columns or spec.labels == "none":
        return {}
    found = set()
    for description in descriptions:
        for feature in description.get("features", ()):
            names = _names_of(feature)
            if names and spec.label_column in (None, feature["name"]):
                found.add((feature["name"], names))
    if len(found) != 1:
        return {}
    column, names = found.pop()
    return {"label_column": column, "label_names": names}


def _names_of(feature: dict[str, Any]) -> tuple[str, ...]:
    """Return the names of a `ClassLabel`, or of a list of them, in the order of their numbers."""
    for key in ("dtype", "sequence", "list"):
        kind = feature.get(key)
        if isinstance(kind, dict) and "class_label" in kind:
            names = kind["class_label"].get("names", ())
            if isinstance(names, dict):
                names = [names[number] for number in sorted(names, key=int)]
            return tuple(map(str, names))
    return ()
