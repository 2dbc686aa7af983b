"""Real frames, as a network's input or as files."""

from pathlib import Path

import cv2
import numpy as np
import numpy.typing as npt

PADDING = 114


def read_resized(image: Path, width: int, height: int) -> cv2.typing.MatLike:
    """In BGR."""
    picture = cv2.imread(str(image))
    if picture is None:
        raise ValueError(f"{image} is not an image")
    return cv2.resize(picture, (width, height))


def network_input(clip: Path, count: int, width: int, height: int) -> npt.NDArray[np.float32]:
    """Return frames from all through a clip: letterboxed, RGB, 0 to 1, NCHW."""
    video = cv2.VideoCapture(str(clip))
    length = int(video.get(cv2.CAP_PROP_FRAME_COUNT))
    if length < count:
        raise ValueError(f"{clip} is not a video of at least {count} frames")

    batch = np.full((count, height, width, 3), PADDING, np.uint8)
    for canvas in batch:
        for _ in range(length // count):
            video.grab()
        _, frame = video.retrieve()
        scale = min(width / frame.shape[1], height / frame.shape[0])
        frame = cv2.resize(frame, None, fx=scale, fy=scale)
        rows, columns = frame.shape[:2]
        top, left = (height - rows) // 2, (width - columns) // 2
        canvas[top : top + rows, left : left + columns] = frame[..., ::-1]
    return np.ascontiguousarray(batch.transpose(0, 3, 1, 2), np.float32) / np.float32(255)


def write_jpegs(clip: Path, count: int, folder: Path) -> None:
    """Fill a new folder with a clip's frames. Past its end they repeat, as links."""
    folder.mkdir()
    video = cv2.VideoCapture(str(clip))
    names = [folder / f"{index:06}.jpg" for index in range(count)]
    length = 0
    while length < count and video.grab():
        cv2.imwrite(str(names[length]), video.retrieve()[1], [cv2.IMWRITE_JPEG_QUALITY, 90])
        length += 1
    for index in range(length, count):
        names[index].hardlink_to(names[index % length])
