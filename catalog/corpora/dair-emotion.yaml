description: English tweets, each with one of six emotions
language: en
credit: Saravia et al., 2018, doi:10.18653/v1/D18-1404; Hugging Face dair-ai/emotion
terms: For education and research only
label_origin: human
raw_texts: true  # As published, so that scores compare with other people's.
format: none
files:
  - &archive
    member: train.txt
    split: train
    delimiter: ";"
    columns: [text, label]
    download:
      url: https://raw.githubusercontent.com/sentimentapp/core/e8b92a95ae6df1342baa2c3c0bda4ea639f12dc0/transformer/datasets/journal_emotions.zip
      sha256: e3f2cc33317008c08b580495b785efd317f70462231fd552af867891e77aab33
      file: dair-emotion/journal_emotions.zip
  - {<<: *archive, member: val.txt, split: dev}
  - {<<: *archive, member: test.txt, split: test}
label_column: label
emotions: [sadness, joy, love, anger, fear, surprise]
expect:
  splits: {train: 16000, dev: 2000, test: 2000}
