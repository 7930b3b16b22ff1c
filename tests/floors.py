"""Prints the oldest version of each dependency that pyproject.toml allows, for `make floors`."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
for_users = (extras[name] for name in extras.keys() - {"bench", "dev", "fuzz", "test"})
wanted = {own for listed in (project["dependencies"], *for_users) for own in listed if ">=" in own}
print(*sorted(own.replace(">=", "==") for own in wanted), sep="\n")
