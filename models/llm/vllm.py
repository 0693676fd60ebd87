"""What vLLM needs in order to start: cards that hold the model, its arguments and its environment."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...core.errors import Unavailable
from ...workspace import machine
from ...workspace.processes import LOOPBACK
from .model import LanguageModel

_SHARE_OF_A_CARD, _WORKING_BYTES = 0.92, 10**9
_USUAL_CACHE_BYTES = 10**9
# With any of these, the user has decided how the weights are to fit.
_OWN_LAYOUT = (
    *("--tensor-parallel-size", "-tp", "--pipeline-parallel-size", "-pp"),
    *("--quantization", "-q", "--cpu-offload-gb", "--dtype", "--gpu-memory-utilization"),
)


def cards_needed(spec: LanguageModel) -> int:
    """The fewest cards that hold the weights, known before they are downloaded."""
    sizes = machine.card_bytes()
    if spec.cards and spec.cards > (found := len(machine.gpus())):
        raise Unavailable(f"{spec.model} is set to use {spec.cards} cards, and has {found}.")
    given = {argument.partition("=")[0].replace("_", "-") for argument in spec.server_arguments}
    if given & {*_OWN_LAYOUT} or not sizes or not (weights := spec.weight_bytes()):
        return spec.cards or 1
    # Attention heads divide by powers of two.
    counts = [spec.cards] if spec.cards else [n for n in (1, 2, 4, 8) if n <= len(sizes)]
    cache = cache_bytes(spec)
    for count in counts:
        if (weights + cache) / count + _WORKING_BYTES <= min(sizes[:count]) * _SHARE_OF_A_CARD:
            return count
    have = " + ".join(f"{size / 1e9:.0f}" for size in sizes)
    raise Unavailable(
        f"{spec.model} has {weights / 1e9:.0f} GB of weights, too much for {have} GB of GPU "
        f"memory beside a cache of {cache / 1e9:.1f} GB.\nUse more cards (`affectbench up --cards N`), "
        "lower max_model_len, choose a quantised model, or set AFFECTBENCH_LLM_URL."
    )


def _text_config(spec: LanguageModel) -> dict[str, Any]:
    try:
        config = json.loads(spec.file("config.json").read_bytes())
    except (Unavailable, ValueError):
        return {}
    return config.get("text_config") or config


def context_length(spec: LanguageModel) -> int:
    """Returns `max_model_len`. Its default gives way to a model's shorter context, as vLLM insists."""
    if spec.max_model_len != LanguageModel.model_fields["max_model_len"].default:
        return spec.max_model_len
    return min(
        spec.max_model_len, _text_config(spec).get("max_position_embeddings") or spec.max_model_len
    )


def cache_bytes(spec: LanguageModel) -> int:
    """Returns the size of one full context's keys and values in 16 bits, which vLLM must have room for."""
    config, tokens = _text_config(spec), context_length(spec)
    try:
        layers, heads = config["num_hidden_layers"], config["num_attention_heads"]
        width = config.get("head_dim") or config["hidden_size"] // heads
    except KeyError:
        return _USUAL_CACHE_BYTES
    window = min(config.get("sliding_window") or tokens, tokens)
    sliding = (config.get("layer_types") or []).count("sliding_attention")
    cached = sliding * window + (layers - sliding) * tokens
    return 2 * 2 * cached * (config.get("num_key_value_heads") or heads) * width


def arguments(spec: LanguageModel, folder: Path) -> list[str]:
    options = ["--served-model-name", spec.model, "--max-model-len", str(context_length(spec))]
    # A small model may otherwise fill its whole answer with blanks between JSON's tokens.
    grammar = {"backend": "xgrammar", "disable_any_whitespace": True}
    options += ["--generation-config", "vllm", "--structured-outputs-config", json.dumps(grammar)]
    if not spec.is_local:
        options += ["--revision", spec.fingerprint()]
    if (cards := cards_needed(spec)) > 1:
        options += ["--tensor-parallel-size", str(cards)]
    if tokenizer := mended_tokenizer(spec, folder / "tokenizer"):
        options += ["--tokenizer", str(tokenizer)]
    return ["serve", spec.model, *options, *spec.server_arguments]


def mended_tokenizer(spec: LanguageModel, folder: Path) -> Path | None:
    """DeepSeek's models name Llama's tokenizer class for a byte-level vocabulary. The transformers
    that vLLM needs believes the name, and then loses spaces and writes Ġ and Ċ.
    """
    try:
        settings = json.loads(spec.file("tokenizer_config.json").read_bytes())
        if not str(settings.get("tokenizer_class")).startswith("LlamaTokenizer"):
            return None
        vocabulary = spec.file("tokenizer.json")
    except Unavailable:
        return None
    if (json.loads(vocabulary.read_bytes()).get("decoder") or {}).get("type") != "ByteLevel":
        return None
    folder.mkdir()
    shutil.copy(vocabulary, folder / "tokenizer.json")
    with suppress(Unavailable):
        shutil.copy(spec.file("chat_template.jinja"), folder / "chat_template.jinja")
    settings["tokenizer_class"] = "PreTrainedTokenizerFast"
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return folder


def environment(program: str, folder: Path) -> dict[str, str]:
    return {
        "PATH": os.pathsep.join([str(Path(program).parent), os.environ.get("PATH", "")]),  # ninja
        "VLLM_USE_FLASHINFER_SAMPLER": "0",  # It is compiled at start, with an nvcc that few have.
        "VLLM_RPC_BASE_PATH": str(folder),
        "VLLM_HOST_IP": LOOPBACK,
        "GLOO_SOCKET_IFNAME": "lo",
        "NCCL_SOCKET_IFNAME": "lo",
    }
