kind: student
description: For distill; n-grams and a small multilingual encoder, close to its teacher
batch_size: 1000
encoders:
  - model: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    revision: e8f8c211226b894fcb81acc59f3b34ba3efd5f42
    layers: [3, 6, 9, 12]
