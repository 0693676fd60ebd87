"""What vLLM needs in order to start: enough GPUs, its arguments and its environment."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...core.errors import Unavailable
from ...core.wording import count_of
from ...workspace import machine
from ...workspace.processes import LOOPBACK
from .model import LanguageModel

_USABLE_GPU_SHARE = 0.92
_WORKING_BYTES_PER_GPU = 10**9
_DEFAULT_KV_CACHE_BYTES = 10**9
# With any of these, the user has decided how the weights are to fit.
_MEMORY_LAYOUT_FLAGS = (
    *("--tensor-parallel-size", "-tp", "--pipeline-parallel-size", "-pp"),
    *("--quantization", "-q", "--cpu-offload-gb", "--dtype", "--gpu-memory-utilization"),
)


def gpus_needed(spec: LanguageModel) -> int:
    """Return the fewest GPUs that hold the model, without downloading its weights.

    Raises:
        Unavailable: If this machine's GPUs are too few or too small.
    """
    gpu_bytes = machine.gpu_memory_bytes()
    if spec.cards and spec.cards > len(machine.gpus()):
        raise Unavailable(
            f"{spec.model} is set to use {count_of(spec.cards, 'card')}, "
            f"and has {len(machine.gpus())}."
        )
    flags = {argument.partition("=")[0].replace("_", "-") for argument in spec.server_arguments}
    if flags.intersection(_MEMORY_LAYOUT_FLAGS) or not gpu_bytes:
        return spec.cards or 1
    weight_bytes = spec.weight_bytes()
    if not weight_bytes:
        return spec.cards or 1

    # Attention heads divide by powers of two.
    possible_counts = [count for count in (1, 2, 4, 8) if count <= len(gpu_bytes)]
    cache_bytes = _kv_cache_bytes(spec)
    for count in [spec.cards] if spec.cards else possible_counts:
        bytes_per_gpu = (weight_bytes + cache_bytes) / count + _WORKING_BYTES_PER_GPU
        if bytes_per_gpu <= min(gpu_bytes[:count]) * _USABLE_GPU_SHARE:
            return count
    available = " + ".join(f"{size / 1e9:.0f}" for size in gpu_bytes)
    raise Unavailable(
        f"{spec.model} has {weight_bytes / 1e9:.0f} GB of weights, too much for {available} GB of "
        f"GPU memory beside a cache of {cache_bytes / 1e9:.1f} GB.\n"
        "Use more cards (`affectbench up --cards N`), "
        "lower max_model_len, choose a quantised model, or set AFFECTBENCH_LLM_URL."
    )


def _text_config(spec: LanguageModel) -> dict[str, Any]:
    """Return the model's config, or the text part of a multimodal one. Empty if it is missing."""
    try:
        config = json.loads(spec.file("config.json").read_bytes())
    except (Unavailable, ValueError):
        return {}
    return config.get("text_config") or config


def _context_length(spec: LanguageModel) -> int:
    """Return `max_model_len`. Its default is cut to the model's own context, as vLLM requires."""
    if spec.max_model_len != LanguageModel.model_fields["max_model_len"].default:
        return spec.max_model_len
    model_limit = _text_config(spec).get("max_position_embeddings") or spec.max_model_len
    return min(spec.max_model_len, model_limit)


def _kv_cache_bytes(spec: LanguageModel) -> int:
    """Return the size of one full context's keys and values, which vLLM must have room for."""
    config = _text_config(spec)
    tokens = _context_length(spec)
    try:
        layers = config["num_hidden_layers"]
        heads = config["num_attention_heads"]
        head_size = config.get("head_dim") or config["hidden_size"] // heads
    except KeyError:
        return _DEFAULT_KV_CACHE_BYTES
    window = min(config.get("sliding_window") or tokens, tokens)
    sliding_layers = (config.get("layer_types") or []).count("sliding_attention")
    cached_positions = sliding_layers * window + (layers - sliding_layers) * tokens
    kv_heads = config.get("num_key_value_heads") or heads
    # A key and a value for each position, at two bytes a number.
    return 2 * 2 * cached_positions * kv_heads * head_size


def arguments(spec: LanguageModel, folder: Path) -> list[str]:
    """Return vLLM's arguments, without its address. A repaired tokenizer is written to `folder`."""
    options = ["--served-model-name", spec.model, "--max-model-len", str(_context_length(spec))]
    # A small model may otherwise fill its whole answer with blanks between JSON's tokens.
    grammar = {"backend": "xgrammar", "disable_any_whitespace": True}
    options += ["--generation-config", "vllm", "--structured-outputs-config", json.dumps(grammar)]
    if not spec.is_local:
        options += ["--revision", spec.fingerprint()]
    gpu_count = gpus_needed(spec)
    if gpu_count > 1:
        options += ["--tensor-parallel-size", str(gpu_count)]
    tokenizer = repair_tokenizer(spec, folder / "tokenizer")
    if tokenizer:
        options += ["--tokenizer", str(tokenizer)]
    return ["serve", spec.model, *options, *spec.server_arguments]


def repair_tokenizer(spec: LanguageModel, folder: Path) -> Path | None:
    """Write a corrected copy of the tokenizer to `folder`, or return None if it needs no repair.

    DeepSeek's models name Llama's tokenizer class for a byte-level vocabulary. The version of
    transformers that vLLM needs believes the name, and then loses spaces and writes Ġ and Ċ.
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
    """Return the variables that let vLLM start, and keep its internal traffic off the network."""
    return {
        # For ninja, which is installed beside the program.
        "PATH": os.pathsep.join([str(Path(program).parent), os.environ.get("PATH", "")]),
        "VLLM_USE_FLASHINFER_SAMPLER": "0",  # It is compiled at start, with an nvcc that few have.
        "VLLM_RPC_BASE_PATH": str(folder),
        "VLLM_HOST_IP": LOOPBACK,
        "GLOO_SOCKET_IFNAME": "lo",
        "NCCL_SOCKET_IFNAME": "lo",
    }
