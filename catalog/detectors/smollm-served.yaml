kind: llm
description: SmolLM2-360M in 8 bits, converted on first use and served by llama-server
runner: llama.cpp
model: HuggingFaceTB/SmolLM2-360M-Instruct
revision: a10cc1512eabd3dde888204e902eca88bddb4951
concurrency: 4  # The slots that llama-server has.
