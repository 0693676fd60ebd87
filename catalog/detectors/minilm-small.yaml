kind: fine-tuned
description: A six-layer English encoder on 400 training texts, for the study prompts-and-groupings-small
model: sentence-transformers/all-MiniLM-L6-v2
revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
max_train_texts: 400
epochs: 3
learning_rate: 2.0e-4
