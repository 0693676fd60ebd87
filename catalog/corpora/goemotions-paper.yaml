extends: goemotions
description: The GoEmotions comments that paper A translates; one of six emotions, and at least 10 words
keep_neutral: false
emotions: [anger, disgust, fear, joy, sadness, surprise]
other_labels: ignore
require_emotion: true
min_words: 10
merge_splits: true
expect:
  texts: 5242
  emotions: {anger: 1119, disgust: 688, fear: 500, joy: 1169, sadness: 1073, surprise: 856}
