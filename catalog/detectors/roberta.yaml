kind: fine-tuned
description: RoBERTa, fine-tuned with paper B's recipe
model: FacebookAI/roberta-base
revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b
max_length: 128
train_batch_size: 32
epochs: 8
learning_rate: 1.0e-5
decay: none  # The paper gives a rate and no schedule.
calibrate: false  # It is no part of the paper's recipe.
