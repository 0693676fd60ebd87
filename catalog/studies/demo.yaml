description: The whole pipeline on a small model-written, model-labelled sample
steps:
  - step: benchmark
    corpus: demo
    detectors: [lexicon, tfidf]
