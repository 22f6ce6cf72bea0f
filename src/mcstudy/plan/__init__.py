"""A config and its study, expanded into scenarios and method variants."""
