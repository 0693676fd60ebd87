"""Finding near-duplicate texts, within a corpus and across corpora."""
