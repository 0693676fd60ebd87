kind: linear
description: Logistic regression on word and character n-grams
ngrams: true
