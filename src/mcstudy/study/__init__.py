"""A study: its functions, their source, and what each depends on."""
