# For choosing recipes: paper B's 2,000 training texts, scored on the official validation file,
# which the paper does not use. A model trained here is the one that dair-emotion-paper scores.
extends: dair-emotion-paper
files:
  - &archive
    member: test.txt
    split: train
    delimiter: ";"
    columns: [text, label]
    download:
      url: https://raw.githubusercontent.com/sentimentapp/core/e8b92a95ae6df1342baa2c3c0bda4ea639f12dc0/transformer/datasets/journal_emotions.zip
      sha256: e3f2cc33317008c08b580495b785efd317f70462231fd552af867891e77aab33
      file: dair-emotion/journal_emotions.zip
  - {<<: *archive, member: val.txt, split: dev}
expect:
  splits: {train: 2000, dev: 2000}
