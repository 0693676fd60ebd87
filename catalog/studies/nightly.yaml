description: A model for your own scheduled study. It is paused, so that nothing runs or costs by surprise
schedule: {cron: 0 3 * * *, timezone: America/Sao_Paulo, paused: true}
steps:
  - {step: benchmark, corpus: brighter-ptbr, detectors: [lexicon, tfidf, blend]}
