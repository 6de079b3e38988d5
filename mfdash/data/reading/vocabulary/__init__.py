"""All the words that the reader knows.

Every entry matches whole words, in any case and style, so "unpaid" is not "paid" and "membership" is not "members".
"""
