"""`blend`: a score that is a sum of named signals."""
