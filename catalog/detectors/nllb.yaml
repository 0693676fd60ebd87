kind: llm
description: NLLB-200, for `translate` only, between 200 languages (never run by this project)
terms: NLLB-200 is under CC BY-NC 4.0, for non-commercial use
runner: seq2seq
model: facebook/nllb-200-distilled-600M
