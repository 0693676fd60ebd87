description: The six classes of paper B, ungrouped
groups:
  sadness: [sadness]
  joy: [joy]
  love: [love]
  anger: [anger]
  fear: [fear]
  surprise: [surprise]
