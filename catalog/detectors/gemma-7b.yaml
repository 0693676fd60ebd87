kind: llm
description: Gemma 1.1 7B, from paper B; needs a GPU or an endpoint (never run by this project)
runner: vllm
model: google/gemma-1.1-7b-it
concurrency: 64
