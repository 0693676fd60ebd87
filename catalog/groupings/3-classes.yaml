description: Paper B's three classes
groups:
  positive: [love]
  negative: [fear]
  neutral: [surprise]
