"""The tables and manifest that a run leaves, and the object that reads them."""
