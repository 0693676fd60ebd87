kind: llm
description: Llama 3 8B, from paper B; needs a GPU or an endpoint (never run by this project)
runner: vllm
model: meta-llama/Meta-Llama-3-8B-Instruct
concurrency: 64
