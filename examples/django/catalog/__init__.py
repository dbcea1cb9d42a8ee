"""A bookshop's catalog, with no pages of its own: Django's admin is all there is to it."""
