kind: emoatlas
description: EmoAtlas's z-scores with an exact null model; needs a spaCy pipeline
terms: The NRC lexicon is for non-commercial use and may not be redistributed
