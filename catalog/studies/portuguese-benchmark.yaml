description: Paper A in full (doi:10.3390/ai6100249); needs a GPU or an endpoint, and the news file
steps:
  - {step: ingest, corpus: stock-tweets-paper}
  - {step: ingest, corpus: news-headlines-paper}
  - {step: translate, corpus: goemotions-paper, model: gemma-3-27b, name: goemotions-gemma}
  - {step: synthesize, model: deepseek-r1-8b, name: deepseek-news}
  - {step: translate, corpus: goemotions-paper, model: mistral-24b, name: goemotions-mistral}
  # What BERTimbau learns from. It holds the sources of most texts in the two translations above.
  - {step: translate, corpus: goemotions, model: mistral-24b, name: goemotions-pt}
  - &benchmark
    step: benchmark
    corpus: news-headlines-paper
    detectors: &all [mistral-24b, emoatlas, bertimbau]
    free_text: true
    ignore_codebook: true
    least_coverage: 0  # The paper scores every answer, however many are unreadable.
  - {<<: *benchmark, corpus: stock-tweets-paper}
  - {<<: *benchmark, corpus: goemotions-gemma}
  - {<<: *benchmark, corpus: goemotions-mistral}
  - {<<: *benchmark, corpus: deepseek-news}
  - {step: compare-translations, corpora: [goemotions-gemma, goemotions-mistral], detectors: *all}
  - {step: frame, corpus: covid-pol, word: vacina, by: sentiment}
