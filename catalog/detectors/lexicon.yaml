kind: lexicon
description: NRC lexicon words, with negation and emojis; no training and no model
terms: The NRC lexicon is for non-commercial use and may not be redistributed
