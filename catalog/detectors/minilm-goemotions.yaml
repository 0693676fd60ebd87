kind: fine-tuned
description: A multilingual sentence encoder, fine-tuned on English GoEmotions; it carries over to other languages
model: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
revision: e8f8c211226b894fcb81acc59f3b34ba3efd5f42
trained_on: goemotions
train_batch_size: 32
epochs: 1
learning_rate: 1.5e-4
warmup: 0.05
class_weights: square-root
freeze_embeddings: true
