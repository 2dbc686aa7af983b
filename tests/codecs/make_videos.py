"""Makes the files that the cutting tests read, with an FFmpeg that has x264, x265 and SVT-AV1.

NAME.frames has a line for each frame of NAME as FFmpeg decodes it: the CRC-32 of its planes, and
its seconds from the first frame, or -1 if the file's timestamps do not say.
"""

import json
import os
import re
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

from field_stream import field_stream

FRAMES = 330
GOP = "keyint=25:min-keyint=25:scenecut=0:b-adapt=0:bframes=3"
NAL_START = rb"(?=\0\0\x01)"


def run(command: str) -> str:
    return subprocess.run(command.split(), stdout=subprocess.PIPE, text=True, check=True).stdout


def ffmpeg(arguments: str) -> str:
    return run(f"ffmpeg -nostdin -v fatal -y {arguments}")


def encode(name: str, options: str, frames: int = FRAMES, size: str = "160x144") -> bytes:
    source = f"-f lavfi -i testsrc2=size={size}:rate=25"
    ffmpeg(f"{source} -frames:v {frames} -pix_fmt yuv420p -threads 1 {options} {name}")
    return Path(name).read_bytes()


def x264(settings: str = "") -> str:
    return f"-c:v libx264 -preset veryfast -crf 40 -x264-params {GOP}:ref=3{settings}"


def x265(settings: str = "") -> str:
    quiet = "log-level=none:pools=none"
    return f"-c:v libx265 -preset ultrafast -crf 44 -x265-params {GOP}:{quiet}{settings}"


def keep_first_sets(stream: bytes, sets: tuple[bytes, ...]) -> bytes:
    """Without the repeats of the NAL units that start with one of `sets`."""
    seen = set()
    kept = []
    for unit in re.split(NAL_START, stream):
        if unit[3:4] not in sets or unit[3:4] not in seen:
            kept.append(unit)
        seen.add(unit[3:4])
    return b"".join(kept)


def make_h264() -> None:
    closed = encode("h264.mp4", x264())
    encode("h264-open-gop.mkv", x264(":open-gop=1:keyint=26"))
    encode("h264-interlaced.ts", x264(":interlaced=1:slices=2"))
    encode("h264-intra-refresh.mp4", x264(":intra-refresh=1:bframes=0:ref=1"))
    encode("h264-one-gop.mp4", x264(":keyint=infinite"))
    uneven = "-vf setpts=PTS+floor(N/7)*3 -fps_mode passthrough"
    encode("h264-variable-rate.mp4", f"{uneven} {x264()}")
    for name in "h264.h264", "h264.avi", "h264.ts":
        ffmpeg(f"-i h264.mp4 -c copy -bsf:v h264_mp4toannexb {name}")
    ffmpeg("-i h264-open-gop.mkv -c copy h264-open-gop.ts")
    Path("h264-fields.h264").write_bytes(field_stream(FRAMES, 50))

    # With no table of keyframes, every packet of an MP4 file is one. The other lists none.
    Path("h264-all-flagged.mp4").write_bytes(closed.replace(b"stss", b"free"))
    count = closed.rindex(b"stss") + 8
    Path("h264-one-flagged.mp4").write_bytes(closed[:count] + b"\0\0\0\1" + closed[count + 4 :])

    # FFmpeg decodes lossless video of x264 before version 151 in another way.
    lossless = encode("part.h264", f"{x264(':8x8dct=1:qp=0')} -vf lutyuv=u=128:v=128,gblur=9", 130)
    Path("h264-old-x264.h264").write_bytes(re.sub(rb"core \d{3}", b"core 140", lossless))


def make_edit_lists() -> None:
    """One starts in mid-GOP. The other shows frames 0 to 109 and then 160 to 329."""
    ffmpeg("-ss 0.5 -i h264.mp4 -c copy h264-late-start.mp4")

    data = bytearray(Path("h264.mp4").read_bytes())
    table = data.rindex(b"elst") + 8
    (movie_rate,) = struct.unpack_from(">I", data, data.rindex(b"mvhd") + 16)
    (track_rate,) = struct.unpack_from(">I", data, data.rindex(b"mdhd") + 16)
    (first,) = struct.unpack_from(">I", data, table + 8)
    edits = b"".join(
        struct.pack(">3I", count * movie_rate // 25, first + start * track_rate // 25, 1 << 16)
        for start, count in [(0, 110), (160, 170)]
    )
    data[table : table + 16] = struct.pack(">I", 2) + edits
    for box in b"moov", b"trak", b"edts", b"elst":
        place = data.rindex(box) - 4
        struct.pack_into(">I", data, place, struct.unpack_from(">I", data, place)[0] + 12)
    Path("h264-two-edits.mp4").write_bytes(data)


def make_changes(codec: str, first: str, second: str, sets: tuple[bytes, ...]) -> None:
    """Streams whose second part has other parameter sets, which are not given again."""
    start = encode(f"part.{codec}", first, 50)
    for name, size in ("sets-once", "160x144"), ("size-change", "192x160"):
        rest = keep_first_sets(encode(f"part.{codec}", second, FRAMES - 50, size), sets)
        Path(f"{codec}-{name}.{codec}").write_bytes(start + rest)


def make_h264_family() -> None:
    make_h264()
    make_edit_lists()
    make_changes("h264", x264(), x264(":cabac=0"), (b"\x67", b"\x68"))

    # Video with no colour tags keeps those of the video before it, in a decoder that saw that.
    plain = encode("part.h264", x264(), 125)
    tagged = encode("part.h264", x264(":colormatrix=bt709"), 25)
    Path("h264-colours-linger.h264").write_bytes(plain + tagged + plain + plain)
    one_gop = encode("part.h264", x264(":keyint=infinite"))
    Path("h264-long-tail.h264").write_bytes(9 * plain + one_gop + plain)
    Path("h264-grows.h264").write_bytes(
        plain + encode("part.h264", x264(), FRAMES - 125, "640x384")
    )


def make_hevc_family() -> None:
    encode("hevc.mp4", x265(":open-gop=0"))
    encode("hevc-open-gop.mkv", x265(":open-gop=1:keyint=26:temporal-layers=2"))
    encode("hevc-leading.mp4", x265(":open-gop=0:keyint=26:min-keyint=26:radl=2"))
    ffmpeg("-i hevc-open-gop.mkv -c copy hevc-open-gop.ts")
    sets = (b"\x40", b"\x42", b"\x44")
    make_changes("hevc", x265(), x265(":signhide=1:sao=1:temporal-layers=2"), sets)


def make_vp9() -> None:
    hidden_frames = "-g 50 -auto-alt-ref 1 -lag-in-frames 16 -cpu-used 5 -b:v 40k"
    encode("part.webm", f"-c:v libvpx-vp9 {hidden_frames} -pass 1 -passlogfile part")
    encode("vp9.webm", f"-c:v libvpx-vp9 {hidden_frames} -pass 2 -passlogfile part")
    encode("mpeg4.avi", "-c:v mpeg4 -g 25 -q:v 31")


def make_av1() -> None:
    encode("av1.mp4", "-c:v libsvtav1 -preset 12 -crf 60 -g 50 -svtav1-params lp=1")
    ffmpeg("-i av1.mp4 -c copy av1.mkv")


def describe(video: Path) -> None:
    as_coded = "-fps_mode passthrough -noautoscale -enc_time_base 1:90000"
    lines = ffmpeg(f"-i {video} {as_coded} -f framehash -hash CRC32 -").splitlines()
    sums = [line.split()[-1] for line in lines if not line.startswith("#")]

    entry = "best_effort_timestamp_time"
    probe = json.loads(run(f"ffprobe -v fatal -of json -show_entries frame={entry} {video}"))
    times = [float(frame.get(entry, "nan")) for frame in probe["frames"]]
    is_in_order = not any(later <= earlier for earlier, later in pairwise(times))
    seconds = (time - times[0] if is_in_order else -1 for time in times)
    text = "".join(f"{crc} {time:.6f}\n" for crc, time in zip(sums, seconds, strict=True))
    Path(f"{video}.frames").write_text(text.replace("nan", "-1"))


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    os.environ["SVT_LOG"] = "0"
    with ThreadPoolExecutor() as pool:
        families = make_h264_family, make_hevc_family, make_vp9, make_av1
        list(pool.map(lambda make: make(), families))
        for part in Path().glob("part*"):
            part.unlink()
        list(pool.map(describe, [path for path in Path().iterdir() if path.suffix != ".frames"]))


if __name__ == "__main__":
    main()
