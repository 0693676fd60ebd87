kind: llm
description: Ollama on this machine; name a model as in ollama,model=NAME
model: qwen3:8b
url: http://127.0.0.1:11434/v1
reasoning_tokens: 2048
concurrency: 4  # It queues the rest, which would then time out.
