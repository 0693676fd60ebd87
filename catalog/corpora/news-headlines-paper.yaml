extends: news-headlines
description: >-
  The same file with the `desgosto` rows kept as negatives, which paper A's baseline of 0.14 suggests.
  The format is unverified
drop_labels: []
label_map: {desgosto: neutral}
