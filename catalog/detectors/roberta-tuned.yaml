extends: roberta
description: RoBERTa with a warm-up and a higher learning rate than paper B's
epochs: 6
learning_rate: 5.0e-5
warmup: 0.1
decay: linear
