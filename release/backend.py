"""What pip calls to build zerohop from its source. The dependencies come from conda-forge, so it
hands the work to ./dev."""

import os
import shutil
import subprocess
from pathlib import Path


class UnsupportedOperation(Exception):  # noqa: N818 - PEP 517 names it
    pass


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    # pip's settings for its own Python would hide the packages of those that ./dev installs.
    environment = {name: text for name, text in os.environ.items() if not name.startswith("PYTHON")}
    subprocess.run(["./dev", "wheel"], env=environment, check=True)
    (wheel,) = Path("dist").glob("*.whl")
    if Path(wheel_directory).resolve() != wheel.parent.resolve():
        shutil.copy(wheel, wheel_directory)
    return wheel.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation("the git repository is zerohop's source distribution")
