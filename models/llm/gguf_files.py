"""Converts a SmolLM2 checkpoint into the GGUF file that llama.cpp serves, with 8-bit weights."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from ...core.errors import Unavailable
from ..hub import Pretrained
from .converted import converted

QUANTIZATION = "Q8_0"
_PRE_TOKENIZERS = ["Digits", "ByteLevel"]


def _check_is_convertible(spec: Pretrained) -> None:
    """Raises `Unavailable` unless the model has SmolLM2's architecture and tokenizer."""
    config, tokenizer = _json(spec, "config.json"), _json(spec, "tokenizer.json")
    steps = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", ())
    is_plain_llama = config.get("model_type") == "llama" and not config.get("rope_scaling")
    if not is_plain_llama or [step["type"] for step in steps] != _PRE_TOKENIZERS:
        raise Unavailable(
            f"llama.cpp needs a GGUF file of {spec.model}. Only SmolLM2 is converted by itself."
        )


def gguf_file(spec: Pretrained) -> Path:
    """Returns the model's GGUF file in the cache, and writes it on first use."""
    return converted(spec, "gguf", f"{QUANTIZATION}.gguf", partial(_write, spec))


def _json(spec: Pretrained, name: str) -> dict[str, Any]:
    return json.loads(spec.file(name).read_bytes())


def _write(spec: Pretrained, path: Path) -> None:
    import gguf

    _check_is_convertible(spec)
    config, writer = _json(spec, "config.json"), gguf.GGUFWriter(path, "llama")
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

    tokenizer = _json(spec, "tokenizer.json")
    ids, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens, special = sorted(ids, key=ids.get), {t["content"] for t in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [TokenType.CONTROL if t in special else TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges([each if isinstance(each, str) else " ".join(each) for each in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    template = _json(spec, "tokenizer_config.json").get("chat_template")
    writer.add_chat_template(template or spec.file("chat_template.jinja").read_text("utf-8"))


def _add_weights(writer: Any, spec: Pretrained, config: dict[str, Any]) -> None:
    import gguf
    from safetensors.torch import load_file

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    kind = gguf.GGMLQuantizationType[QUANTIZATION]
    for name, tensor in load_file(spec.file("model.safetensors")).items():
        weight = tensor.float().numpy()
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp interleaves the two rotary halves of each head.
            weight = (
                weight.reshape(count, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)
            )
        own_name = names.get_name(name, try_suffixes=(".weight",))
        if weight.ndim == 1:
            writer.add_tensor(own_name, weight)
        else:
            writer.add_tensor(own_name, gguf.quantize(weight, kind), raw_dtype=kind)
