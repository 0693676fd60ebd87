description: Paper A's protocol in German and English, with T5 and SmolLM2, for two cores; needs llama-server
steps:
  - {step: translate, corpus: goemotions-paper, model: t5-small, to: de, name: goemotions-t5-small}
  - {step: translate, corpus: goemotions-paper, model: t5-base, to: de, name: goemotions-t5-base}
  - step: synthesize
    model: smollm-served
    name: smollm-news
    language: en
    topics:
      [Brazilian politics, The global economy, Technology and innovation, Public health, National sports,
       Culture and entertainment]
    per_cell: 2
    tries: 6
  # Does the translator matter? tfidf is cross-validated within each translation.
  - {step: benchmark, corpus: goemotions-t5-small, detectors: [lexicon, tfidf, bertimbau-small]}
  - {step: benchmark, corpus: goemotions-t5-base, detectors: [lexicon, tfidf]}
  # Does a translation train a detector for texts that people wrote and labelled?
  - step: benchmark
    corpus: brighter-deu
    detectors: [lexicon, tfidf, "tfidf,trained_on=goemotions-t5-base,name=tfidf-translated", bertimbau-small]
  # The paper's three kinds of detector, on human-labelled texts and on generated ones.
  - &three
    step: benchmark
    corpus: brighter-eng
    detectors: [smollm-1.7b, emoatlas, lexicon, bertimbau-small]
    free_text: true
    ignore_codebook: true
    least_coverage: 0  # The paper scores every answer, however many are unreadable.
    limit: 300
  - {<<: *three, corpus: smollm-news}
  - {step: compare-translations, corpora: [goemotions-t5-small, goemotions-t5-base], detectors: [lexicon, tfidf]}
  - {step: frame, corpus: covid-pol, word: vacina, by: sentiment}
