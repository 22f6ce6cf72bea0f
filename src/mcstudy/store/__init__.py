"""Immutable parts that hold every computed replication. docs/outputs.md gives the format."""
