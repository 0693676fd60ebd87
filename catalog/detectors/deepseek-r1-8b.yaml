kind: llm
description: DeepSeek R1 8B, paper A's news writer; needs a GPU or an endpoint (never run by this project)
runner: vllm
model: deepseek-ai/DeepSeek-R1-0528-Qwen3-8B
concurrency: 64
reasoning_tokens: 4096
server_arguments: [--reasoning-parser, deepseek_r1]
