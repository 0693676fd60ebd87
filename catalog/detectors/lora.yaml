kind: fine-tuned
description: A decoder with low-rank adapters, named as in lora,model=NAME; the small default shows the mechanism
model: HuggingFaceTB/SmolLM2-360M-Instruct
revision: a10cc1512eabd3dde888204e902eca88bddb4951
lora_rank: 16
epochs: 3
learning_rate: 2.0e-4
warmup: 0.1
class_weights: square-root
