"""Frames in, HTML and figures out."""
