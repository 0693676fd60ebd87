kind: lexicon
description: A word list, NRC's (non-commercial) unless you give your own, with negation and emojis; no training and no model
