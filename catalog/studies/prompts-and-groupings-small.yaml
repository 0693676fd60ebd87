description: Paper B's three scenarios on 300 texts, with SmolLM2 and DistilBERT, for two cores
limit: 300
steps:
  - {step: benchmark, corpus: dair-emotion-paper, detectors: [distilbert]}
  # Each of the five prompts, with six, three and two classes.
  - &grid
    step: benchmark
    corpus: dair-emotion-paper
    free_text: true
    ignore_codebook: true
    least_coverage: 0  # That a prompt gets unreadable answers is a finding here.
    detectors: [smollm-360m]
    prompts: [basic, mask, percent, numeric, inverse]
  - {<<: *grid, grouping: 3-classes}
  - {<<: *grid, grouping: 2-classes}
  # The larger model would take hours over all five prompts.
  - &larger {<<: *grid, detectors: [smollm-1.7b], prompts: [basic]}
  - {<<: *larger, grouping: 3-classes}
  - {<<: *larger, grouping: 2-classes}
