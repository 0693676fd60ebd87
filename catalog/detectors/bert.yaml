kind: fine-tuned
description: BERT, fine-tuned with paper B's recipe
model: google-bert/bert-base-uncased
revision: 86b5e0934494bd15c9632b12f734a8a67f723594
max_length: 128
train_batch_size: 16
epochs: 4
learning_rate: 2.0e-5
decay: none  # The paper gives a rate and no schedule.
calibrate: false  # It is no part of the paper's recipe.
