import numpy as np

import program


def test_two_walkers_keep_their_ids_through_a_gap(zerohop, tmp_path):
    rows = [
        (frame, -1, start + speed * frame, top, 40, 100, 0.9)
        for frame in range(1, 31)
        for start, speed, top in [(20, 5, 50), (400, -5, 200)]
        if not (speed > 0 and frame in (15, 16))
    ]
    np.savetxt(tmp_path / "det.txt", rows[::-1], fmt="%g", delimiter=",")
    options = ["--size", "640x480", "--fps", "30", "--device", zerohop.device]
    result = program.call("track", tmp_path / "det.txt", *options, "-o", tmp_path / "out.txt")

    assert result.returncode == 0, result.stderr
    tracks = np.loadtxt(tmp_path / "out.txt", delimiter=",")
    assert tracks.shape == (60, 10)
    walker = tracks[tracks[:, 3] < 100]
    assert set(tracks[:, 1]) == {1, 2}
    assert len(set(walker[:, 1])) == 1
    assert np.allclose(walker[:, 2:6], [(20 + 5 * n, 50, 40, 100) for n in range(1, 31)], atol=3)


def test_an_empty_file_gives_an_empty_file(tmp_path):
    (tmp_path / "det.txt").touch()
    options = ["--size", "640x480", "--fps", "30", "--device", "cpu", "-o", tmp_path / "out.txt"]
    result = program.call("track", tmp_path / "det.txt", *options)
    assert result.returncode == 0
    assert "holds no detections" in result.stderr
    assert (tmp_path / "out.txt").read_text() == ""
