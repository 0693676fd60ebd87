extends: prompts-and-groupings
description: Paper B's steps with small models on samples, for two cores; it tries the pipeline and replicates nothing
limit: 100
substitute:
  gemma-7b: smollm-135m
  llama-3-8b: smollm-135m
  gpt-3.5: smollm-135m
  bert: minilm-small
  roberta: minilm-small
  spacy-textcat: spacy-textcat,max_train_texts=200,epochs=5
