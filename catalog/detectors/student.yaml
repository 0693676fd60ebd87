kind: student
description: For distill; word and character n-grams, as fast as tfidf
