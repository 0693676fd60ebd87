kind: llm
description: SmolLM2-360M in this process, for machines without a GPU; it shows the mechanism and is a poor detector
runner: local
model: HuggingFaceTB/SmolLM2-360M-Instruct
revision: a10cc1512eabd3dde888204e902eca88bddb4951
label_scoring: true
