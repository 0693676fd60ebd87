kind: llm
description: T5-small, for `translate` only; English to German, French or Romanian
runner: seq2seq
model: google-t5/t5-small
revision: df1b051c49625cf57a3d0d8d3863ed4d13564fe4
