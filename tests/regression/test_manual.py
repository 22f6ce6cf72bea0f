import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs" / "regression.md").read_text("utf-8")


def test_the_python_examples_hold():
    examples = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    assert examples
    exec("\n".join(examples), {"__name__": "manual"})
