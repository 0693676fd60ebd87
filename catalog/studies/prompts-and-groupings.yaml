description: Paper B's three scenarios (arXiv:2510.19668); the LLMs need a GPU or endpoints
steps:
  # Fine-tuned models against LLMs, and the five prompts.
  - {step: benchmark, corpus: dair-emotion-paper, detectors: [bert, roberta, spacy-textcat]}
  - &llms
    step: benchmark
    corpus: dair-emotion-paper
    free_text: true
    ignore_codebook: true
    least_coverage: 0  # That a prompt gets unreadable answers is a finding here.
    detectors: [gemma-7b, llama-3-8b, gpt-3.5]
    prompts: [basic, mask, percent, numeric, inverse]
  # Three and two classes.
  - {<<: *llms, prompts: [basic], grouping: 3-classes}
  - {<<: *llms, prompts: [basic], grouping: 2-classes}
