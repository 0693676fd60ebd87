"""Parsers for the answers of language models.

An answer is accepted only if it has a known form as a whole, such as a list, a table or JSON. Free
prose is never searched for emotion words, since it may deny or merely mention them.
"""
