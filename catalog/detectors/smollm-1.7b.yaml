kind: llm
description: SmolLM2-1.7B in this process; about half a second a text on two cores that have bfloat16
runner: local
model: HuggingFaceTB/SmolLM2-1.7B-Instruct
revision: 31b70e2e869a7173562077fd711b654946d38674
precision: bfloat16
concurrency: 32
