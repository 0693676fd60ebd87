extends: blend
kind: ready
description: Six emotions without any labels of yours. That is weak; label a hundred texts for ready-tuned
head: catalog://data/ready-head.npz
terms: >-
  Its head learned from BRIGHTER (Muhammad et al., 2025; CC BY 4.0, and its paper rules out commercial
  use) and GoEmotions (Demszky et al., 2020; Apache-2.0)
