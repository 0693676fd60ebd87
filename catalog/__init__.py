"""Specs of the built-in corpora, detectors and studies."""
