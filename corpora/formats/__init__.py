"""Recognising and converting the exports of platforms and survey tools.

Each format is described by a YAML file in catalog/formats, which `spec.ExportFormat` validates.
"""
