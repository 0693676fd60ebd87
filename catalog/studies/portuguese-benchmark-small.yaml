extends: portuguese-benchmark
description: Paper A's steps with small models on samples, for two cores; it tries the pipeline and replicates nothing
limit: 16
substitute:
  mistral-24b: smollm
  gemma-3-27b: smollm-135m
  deepseek-r1-8b: smollm-135m,max_tokens=200
  bertimbau: bertimbau-small
  goemotions-gemma: goemotions-smollm-135m
  goemotions-mistral: goemotions-smollm
  goemotions-pt: goemotions-pt-small
  deepseek-news: smollm-news
