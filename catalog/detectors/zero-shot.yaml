kind: zero-shot
description: BART as an English NLI model, with no training; one pass for each emotion
model: facebook/bart-large-mnli
revision: d7645e127eaf1aefc7862fd59a17a5aa8558b8ce
