extends: goemotions
description: GoEmotions with its 27 emotions mapped to Ekman's six
credit: Demszky et al., 2020, arXiv:2005.00547; the Ekman map is from google-research/google-research
keep_neutral: false
emotions: [anger, disgust, fear, joy, sadness, surprise]
label_map:
  annoyance: anger
  disapproval: anger
  nervousness: fear
  amusement: joy
  approval: joy
  excitement: joy
  gratitude: joy
  love: joy
  optimism: joy
  relief: joy
  pride: joy
  admiration: joy
  desire: joy
  caring: joy
  disappointment: sadness
  embarrassment: sadness
  grief: sadness
  remorse: sadness
  realization: surprise
  confusion: surprise
  curiosity: surprise
