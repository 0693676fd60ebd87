kind: llm
description: Gemma 3 27B, paper A's other translator; needs a GPU or an endpoint (never run by this project)
runner: vllm
model: google/gemma-3-27b-it
concurrency: 64
