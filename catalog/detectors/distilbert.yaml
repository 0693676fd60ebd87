extends: bert
description: DistilBERT, a stand-in for paper B's BERT that trains in minutes on two cores
model: distilbert/distilbert-base-uncased
revision: 12040accade4e8a0f71eabdb258fecc2e7e948be
learning_rate: 5.0e-5
