extends: stock-tweets
description: The stock tweets as paper A scores them; over 15 words, and undecided labels count as absent
where: null
min_words: 16
cell_values: {-1: absent, -2: absent}
expect:
  texts: 2339
  emotions: {anger: 169, anticipation: 387, disgust: 450, fear: 136, joy: 261, sadness: 282, surprise: 291, trust: 478}
