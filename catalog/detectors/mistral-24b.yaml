kind: llm
description: Mistral Small 24B, paper A's detector and translator; needs a GPU or an endpoint (never run by this project)
runner: vllm
model: mistralai/Mistral-Small-24B-Instruct-2501
concurrency: 64
