"""Test media, made and read back by FFmpeg and Pillow."""

import json
import subprocess

import numpy as np
from PIL import Image

WIDTH, HEIGHT, FRAMES = 320, 192, 30
SIDE = 32


def centres(frame):
    """Of the red and the green square."""
    return [(40 + 4 * frame, 52), (260 - 4 * frame, 132)]


def squares(frame):
    picture = np.full((HEIGHT, WIDTH, 3), 60, np.uint8)
    for (x, y), colour in zip(centres(frame), [(230, 20, 20), (20, 230, 20)], strict=True):
        picture[y - SIDE // 2 : y + SIDE // 2, x - SIDE // 2 : x + SIDE // 2] = colour
    return picture


def patches(width=WIDTH, height=HEIGHT):
    """Six flat colours, placed so that no turn or flip leaves the picture the same."""
    colours = np.array(
        [
            [(200, 40, 40), (40, 190, 60), (50, 60, 210)],
            [(220, 210, 50), (20, 20, 20), (235, 235, 235)],
        ],
        np.uint8,
    )
    return colours[np.arange(height) * 2 // height][:, np.arange(width) * 3 // width]


def assert_same_patches(picture, expected, tolerance):
    """Compares at points away from the patches' edges, where codecs blur."""
    assert picture.shape == expected.shape
    rows, columns = (np.array([1, 5, 7, 11]) * side // 12 for side in picture.shape[:2])
    points = np.ix_(rows, columns)
    assert np.abs(picture[points].astype(int) - expected[points]).max() <= tolerance


def ffmpeg(*arguments, data=None):
    command = ["ffmpeg", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def ffmpeg_has(kind, name):
    return f" {name} ".encode() in ffmpeg(f"-{kind}")


def ffmpeg_decodes(video):
    command = ["ffmpeg", "-v", "quiet", "-i", video, "-frames:v", "1", "-f", "null", "-"]
    return subprocess.run(command, stdin=subprocess.DEVNULL).returncode == 0


def write_video(path, pictures, *options, rate="10"):
    height, width = pictures[0].shape[:2]
    source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{width}x{height}", "-r", rate]
    encoder = "libx264" if ffmpeg_has("encoders", "libx264") else "libopenh264"
    codec = ["-c:v", encoder, "-b:v", "2M", "-pix_fmt", "yuv420p"]
    ffmpeg(*source, "-i", "-", *codec, *options, path, data=np.stack(pictures).tobytes())


def set_display_matrix(video, a, b, c, d):
    """Overwrites the identity matrix in the track's header."""

    def matrix(*corner):
        entries = np.array([*corner[:2], 0, *corner[2:], 0, 0, 0, 1 << 14]) << 16
        return entries.astype(">i4").tobytes()

    head, tail = video.read_bytes().split(b"tkhd")
    assert matrix(1, 0, 0, 1) in tail
    video.write_bytes(head + b"tkhd" + tail.replace(matrix(1, 0, 0, 1), matrix(a, b, c, d), 1))


def write_image(path, picture, **options):
    Image.fromarray(picture).save(path, quality=95, **options)


def read_image(path):
    return np.asarray(Image.open(path).convert("RGB"))


def first_picture(video, folder):
    """Upright and in RGB, as FFmpeg shows it."""
    exact = ["-sws_flags", "accurate_rnd+full_chroma_int", "-pix_fmt", "rgb24"]
    ffmpeg("-flags", "unaligned", "-i", video, "-frames:v", "1", *exact, folder / "first.png")
    return read_image(folder / "first.png")


def probe(video):
    """The video track's properties, and its frames' times in order."""
    command = ["ffprobe", "-v", "error", "-of", "json", "-show_streams", "-show_frames", video]
    command += ["-select_streams", "v:0"]
    result = subprocess.run(command, capture_output=True, check=True)
    assert not result.stderr
    found = json.loads(result.stdout)
    return found["streams"][0], [float(frame["pts_time"]) for frame in found["frames"]]


def count_frames(video):
    """Those that FFmpeg gets out of it, damaged or not."""
    command = ["ffprobe", "-v", "quiet", "-of", "json", "-show_frames", "-select_streams", "v:0"]
    result = subprocess.run([*command, video], capture_output=True)
    return len(json.loads(result.stdout).get("frames", []))
