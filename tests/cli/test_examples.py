import os
import subprocess
from pathlib import Path

import program
import scenes


def test_count_tracks(square_finder, tmp_path):
    # Squares that stand still on the toy model's grid give one box each at the default IoU.
    picture = scenes.squares(0)
    picture[:] = 60
    picture[44:68, 44:68] = 255, 0, 0
    picture[124:148, 204:228] = 0, 255, 0
    scenes.write_video(tmp_path / "in.mp4", [picture] * 5)

    example = Path(program.PATH).with_name("count_tracks")
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path)}
    command = [example, tmp_path / "in.mp4", square_finder[1]]
    assert subprocess.check_output(command, env=environment, text=True) == "green: 1\nred: 1\n"
