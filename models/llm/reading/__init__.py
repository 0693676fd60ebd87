"""Reading what a model answered. Only whole forms are read: no prose is searched for words."""
