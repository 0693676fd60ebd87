extends: smollm-1.7b
description: SmolLM2-360M in this process. Unlike smollm it writes its answers, as the papers' models do
model: HuggingFaceTB/SmolLM2-360M-Instruct
revision: a10cc1512eabd3dde888204e902eca88bddb4951
