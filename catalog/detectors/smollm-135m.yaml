extends: smollm
description: The smallest SmolLM2, for quick trials of a pipeline
model: HuggingFaceTB/SmolLM2-135M-Instruct
revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
