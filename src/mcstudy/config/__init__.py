"""Reading and checking a config. Checks that need the study are in `mcstudy.plan`."""
