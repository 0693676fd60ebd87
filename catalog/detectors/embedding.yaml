kind: linear
description: Logistic regression on a multilingual sentence encoder
encoder:
  model: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  revision: e8f8c211226b894fcb81acc59f3b34ba3efd5f42
