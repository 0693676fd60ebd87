kind: llm
description: NLLB-200, for `translate` only, between 200 languages; non-commercial (never run by this project)
runner: seq2seq
model: facebook/nllb-200-distilled-600M
