"""Raw exports of platforms and survey tools, read by the descriptions in catalog/formats."""
