"""Small models that learn from n-grams and from frozen encoders."""
