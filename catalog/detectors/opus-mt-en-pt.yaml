kind: llm
description: OPUS-MT from English to Brazilian Portuguese, the default of `translate` (never run by this project)
runner: seq2seq
model: Helsinki-NLP/opus-mt-tc-big-en-pt
