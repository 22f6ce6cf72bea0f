"""What a whole process costs."""

import json
import os
import subprocess
import sys
from typing import Any, NamedTuple

MCSTUDY = (sys.executable, "-P", "-m", "mcstudy")
# A child's peak memory starts at its parent's, so a small process starts each command.
_LAUNCHER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
output = subprocess.run(sys.argv[1:], capture_output=True, text=True)
wall, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
if output.returncode:
    sys.exit(output.stdout + output.stderr)
megabytes = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(json.dumps([wall, used.ru_utime + used.ru_stime, megabytes, output.stdout]))
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    # Of the largest process.
    megabytes: float
    output: str


def cost(*command: Any, **env: str) -> Cost:
    launch = [sys.executable, "-c", _LAUNCHER, *map(str, command)]
    return Cost(*json.loads(subprocess.check_output(launch, env=os.environ | env)))
