kind: fine-tuned
description: BERTimbau large on translated GoEmotions, as in paper A; needs a GPU (never run by this project)
model: neuralmind/bert-large-portuguese-cased
needs_gpu: true
trained_on: goemotions-pt
# Paper A gives no recipe but its threshold rule. These are the usual values for BERT.
epochs: 4
learning_rate: 2.0e-5
warmup: 0.1
threshold: balanced
calibrate: false  # It is no part of the paper's recipe.
