extends: embedding
description: N-grams and a sentence encoder together
ngrams: true
