kind: lexicon
description: A word list, NRC's unless you give your own, with negation and emojis; no training and no model
terms: The NRC lexicon, where it is used, is for non-commercial use and may not be redistributed
