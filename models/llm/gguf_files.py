"""Converting a SmolLM2 checkpoint into the GGUF file that llama.cpp serves, with 8-bit weights."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from ...core.errors import Unavailable
from ..hub import Pretrained
from .conversion import convert_once

QUANTIZATION = "Q8_0"
_PRE_TOKENIZERS = ["Digits", "ByteLevel"]


def _check_is_convertible(spec: Pretrained) -> None:
    """Raise `Unavailable` unless the model has SmolLM2's architecture and tokenizer."""
    config = _read_json(spec, "config.json")
    tokenizer = _read_json(spec, "tokenizer.json")
    steps = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", ())
    is_plain_llama = config.get("model_type") == "llama" and not config.get("rope_scaling")
    if not is_plain_llama or [step["type"] for step in steps] != _PRE_TOKENIZERS:
        raise Unavailable(
            f"llama.cpp needs a GGUF file of {spec.model}. Only SmolLM2 is converted by itself."
        )


def gguf_file(spec: Pretrained) -> Path:
    """Return the model's GGUF file in the cache, and write it on first use."""
    return convert_once(spec, "gguf", f"{QUANTIZATION}.gguf", partial(_write_gguf, spec))


def _read_json(spec: Pretrained, name: str) -> dict[str, Any]:
    return json.loads(spec.file(name).read_bytes())


def _write_gguf(spec: Pretrained, path: Path) -> None:
    import gguf

    _check_is_convertible(spec)
    config = _read_json(spec, "config.json")
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config.get("rope_parameters", config)["rope_theta"])
    _add_tokenizer(writer, spec, config)
    _add_weights(writer, spec, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer: Any, spec: Pretrained, config: dict[str, Any]) -> None:
    from gguf import TokenType

    tokenizer = _read_json(spec, "tokenizer.json")
    token_ids = tokenizer["model"]["vocab"]
    tokens = sorted(token_ids, key=token_ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [TokenType.CONTROL if token in special else TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    template = _read_json(spec, "tokenizer_config.json").get("chat_template")
    writer.add_chat_template(template or spec.file("chat_template.jinja").read_text("utf-8"))


def _add_weights(writer: Any, spec: Pretrained, config: dict[str, Any]) -> None:
    import gguf
    from safetensors.torch import load_file

    name_map = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads_of = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    quantization = gguf.GGMLQuantizationType[QUANTIZATION]
    for name, tensor in load_file(spec.file("model.safetensors")).items():
        weight = tensor.float().numpy()
        heads = heads_of.get(name.split(".")[-2])
        if heads:
            # llama.cpp interleaves the two rotary halves of each head.
            halves = weight.reshape(heads, 2, -1, weight.shape[1])
            weight = halves.swapaxes(1, 2).reshape(weight.shape)
        gguf_name = name_map.get_name(name, try_suffixes=(".weight",))
        if weight.ndim == 1:
            writer.add_tensor(gguf_name, weight)
        else:
            quantized = gguf.quantize(weight, quantization)
            writer.add_tensor(gguf_name, quantized, raw_dtype=quantization)
