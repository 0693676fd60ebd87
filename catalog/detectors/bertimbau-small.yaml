extends: bertimbau
description: A small multilingual stand-in for BERTimbau, which learns from a German translation in portuguese-benchmark-small
model: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
revision: e8f8c211226b894fcb81acc59f3b34ba3efd5f42
needs_gpu: false
trained_on: goemotions-t5-base
freeze_embeddings: true
epochs: 2
learning_rate: 1.0e-4
