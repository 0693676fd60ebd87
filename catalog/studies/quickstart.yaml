description: The CPU detectors on real Brazilian Portuguese posts
steps:
  - step: benchmark
    corpus: brighter-ptbr
    detectors: [lexicon, emoatlas, tfidf, embedding, blend]
