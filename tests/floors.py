"""Prints the oldest version of each dependency that pyproject.toml allows, for `make floors`."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
for_users = (extras[name] for name in extras.keys() - {"bench", "demo", "dev", "fuzz", "test"})
wanted = {name for names in (project["dependencies"], *for_users) for name in names if ">=" in name}
print(*sorted(name.replace(">=", "==") for name in wanted), sep="\n")
