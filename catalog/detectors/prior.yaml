kind: prior
description: Guesses each emotion with its share of the training texts (paper A's baseline)
