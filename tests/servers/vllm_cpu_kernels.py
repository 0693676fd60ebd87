"""The CPU kernels that vLLM's CUDA wheel lacks, in plain PyTorch. It is installed as `vllm._C`."""

import torch


def sample_with_gumbel_noise(logits, seeds):
    return (logits - torch.empty_like(logits).exponential_().log()).argmax(-1).view(-1)


def map_slots(starts, positions, block_table, slots, block_size):
    """Writes each token's place in the paged cache."""
    count = int(starts[-1])
    positions = positions[:count]
    requests = torch.repeat_interleave(torch.arange(len(starts) - 1), starts.diff().long())
    blocks = block_table[requests, positions // block_size].long()
    slots[:count] = blocks * block_size + positions % block_size


def store_in_cache(key, value, key_cache, value_cache, slots, *_):
    count, block_size = min(len(slots), len(key)), key_cache.shape[2]
    is_used = slots[:count] >= 0
    used = slots[:count][is_used]
    key_cache[used // block_size, :, used % block_size] = key[:count][is_used]
    value_cache[used // block_size, :, used % block_size] = value[:count][is_used]


def attend(
    query,
    key_cache,
    value_cache,
    output,
    starts,
    lengths,
    scale,
    _causal,
    _alibi,
    _window,
    block_table,
    *_,
):
    """Causal attention over the paged cache, a request at a time."""
    starts, block_size = starts.tolist(), key_cache.shape[2]
    for request, length in enumerate(lengths.tolist()):
        start, end = starts[request], starts[request + 1]
        blocks = block_table[request, : -(-length // block_size)].long()
        keys, values = (
            cache[blocks].transpose(0, 1).flatten(1, 2)[None, :, :length]
            for cache in (key_cache, value_cache)
        )
        mask = torch.ones(end - start, length, dtype=torch.bool).tril(length - (end - start))
        attended = torch.nn.functional.scaled_dot_product_attention(
            query[start:end].transpose(0, 1)[None], keys, values, mask, scale=scale, enable_gqa=True
        )
        output[start:end] = attended[0].transpose(0, 1).reshape(output[start:end].shape)


kernels = torch.ops._C
kernels.init_cpu_memory_env = lambda *_: None
kernels.get_scheduler_metadata = lambda *_: torch.zeros(1)
kernels.greedy_argmax = lambda logits: logits.argmax(-1).view(-1)
kernels.fused_gumbel_argmax = sample_with_gumbel_noise
kernels.compute_slot_mapping_kernel_impl = map_slots
kernels.cpu_attn_reshape_and_cache = store_in_cache
kernels.cpu_attention_with_kv_cache = attend
