"""The mcstudy command. With no arguments, it runs every config in configs/."""

import sys
from pathlib import Path

from mcstudy.cli import main

if __name__ == "__main__":
    configs = sorted(Path(__file__).with_name("configs").glob("*.yaml"))
    main(sys.argv[1:] or ["run", *map(str, configs)])
