extends: dair-emotion
description: Paper B's protocol; trains on the official test file and scores the official train file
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
  - {<<: *archive, member: train.txt, split: test}
expect:
  splits: {train: 2000, test: 16000}
  # The sums of the two partitions in the paper's Table VI.
  emotions: {sadness: 5247, joy: 6057, love: 1463, anger: 2434, fear: 2161, surprise: 638}
