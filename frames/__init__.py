"""Semantic frames: forma mentis networks around a word.

`parsing` turns each text into a network, `frame` merges a group's networks into the word's frame,
and `corpus_frames` does both for a stored corpus.
"""
