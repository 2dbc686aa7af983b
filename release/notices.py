"""The licences of what a release holds beside zerohop."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path

INTRODUCTION = """\
This release holds these packages of conda-forge, whole or in part. Their libraries are renamed and
have other search paths, and are otherwise as they were built. Another build may replace each.
The folder of each one's name has its licence, and its recipe, which says where its source is.

"""


def write_notices(files: Iterable[Path], environment: Path, folder: Path) -> None:
    """For the packages of `environment` that these files are from."""
    used = {file.resolve() for file in files}
    lines = []
    for record in sorted((environment / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text())
        if used.isdisjoint(environment.resolve() / name for name in package["files"]):
            continue
        lines.append(f"{package['name']} {package['version']}: {package.get('license')}\n")
        information = Path(package["extracted_package_dir"]) / "info"
        own = folder / package["name"]
        own.mkdir(parents=True)
        for recipe in information.glob("recipe/*.yaml"):
            if recipe.name in ("meta.yaml", "recipe.yaml"):
                shutil.copy(recipe, own)
        if (information / "licenses").is_dir():
            shutil.copytree(information / "licenses", own, dirs_exist_ok=True)
    (folder / "README.txt").write_text(INTRODUCTION + "".join(lines))
