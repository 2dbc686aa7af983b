"""Ordinary but awkward videos. They take an FFmpeg with x264, x265, libvpx and more, so for a
machine that lacks one, `footage.py FOLDER` makes them all beforehand."""

import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import scenes

X264 = "-c:v libx264 -preset veryfast -qp 12"
X265 = "-c:v libx265 -preset ultrafast -x265-params qp=12:log-level=none:pools=none"
VP9 = "-c:v libvpx-vp9 -deadline realtime -crf 10 -b:v 0"
BEEP_SECONDS = 1.5


@dataclass
class Recipe:
    options: str
    size: tuple[int, int] = (scenes.WIDTH, scenes.HEIGHT)
    frames: int = 2
    rate: str = "10"
    # A new picture each frame takes more bytes than the flat patches do.
    is_busy: bool = False


def tagged(pixels, matrix="bt709", levels="tv", more=""):
    space = {"bt601": "smpte170m", "bt2020": "bt2020nc"}.get(matrix, matrix)
    convert = f"scale=out_color_matrix={matrix}:out_range={levels},format={pixels}"
    return f"-vf {convert},setparams=colorspace={space}:range={levels}{more}"


def hdr(pixels, curve):
    return tagged(pixels, "bt2020", more=f":color_primaries=bt2020:color_trc={curve}")


def beeping(options, codec, offset=0):
    """Three seconds, with sound that is silent until BEEP_SECONDS."""
    sound = f"-f lavfi -i 'aevalsrc=0.5*sin(2000*t)*gte(t\\,{BEEP_SECONDS}):s=44100:d=3'"
    video = f"{X264} -pix_fmt yuv420p -g 10 -output_ts_offset {offset}"
    return Recipe(f"{sound} {video} {options} -c:a {codec}", frames=30)


def busy(options):
    return Recipe(f"-pix_fmt yuv420p -g 10 {options}", frames=40, rate="30000/1001", is_busy=True)


COLOURS = {
    "untagged.mp4": Recipe(f"{X264} -pix_fmt yuv420p"),
    "untagged-hd.mp4": Recipe(f"{X264} -pix_fmt yuv420p", size=(1280, 720)),
    **{
        f"{matrix}-{levels}.mp4": Recipe(f"{X264} {tagged('yuv420p', matrix, levels)}")
        for matrix in ("bt601", "bt709", "bt2020")
        for levels in ("tv", "pc")
    },
    **{
        f"hevc-{pixels}.mp4": Recipe(f"{X265} {tagged(pixels)}")
        for pixels in ("yuv420p10le", "yuv420p12le", "yuv422p10le", "yuv444p", "yuv444p12le")
    },
    **{
        f"h264-{pixels}.mp4": Recipe(f"{X264} {tagged(pixels)}")
        for pixels in ("yuv420p10le", "yuv422p", "yuv444p")
    },
    "hevc-10-bit-full-range.mp4": Recipe(f"{X265} {tagged('yuv420p10le', 'bt2020', 'pc')}"),
    "vp9-10-bit.webm": Recipe(f"{VP9} {tagged('yuv420p10le')}"),
    "h264-grey.mp4": Recipe(f"{X264} -pix_fmt gray"),
    "hevc-grey.mp4": Recipe(f"{X265} -pix_fmt gray"),
    "hevc-grey-10-bit.mp4": Recipe(f"{X265} -pix_fmt gray10le"),
    "h264-rgb.mp4": Recipe("-c:v libx264rgb -qp 12"),
    "mjpeg.avi": Recipe("-c:v mjpeg -q:v 2 -pix_fmt yuvj422p"),
    "prores.mov": Recipe(f"-c:v prores {tagged('yuv422p10le')}"),
    "big-endian.nut": Recipe(f"-c:v rawvideo {tagged('yuv420p10be', 'bt601')}", size=(64, 48)),
}

HDR = {
    "pq.mp4": Recipe(f"{X265} {hdr('yuv420p10le', 'smpte2084')}"),
    "pq-12-bit.mp4": Recipe(f"{X265} {hdr('yuv420p12le', 'smpte2084')}"),
    "hlg.mov": Recipe(f"{X265} {hdr('yuv420p10le', 'arib-std-b67')}"),
    "hlg-h264.mp4": Recipe(f"{X264} {hdr('yuv420p10le', 'arib-std-b67')}"),
    "hlg-8-bit.mp4": Recipe(f"{X264} {hdr('yuv420p', 'arib-std-b67')}"),
}

CROP = "crop_left=38:crop_top=22:crop_right=10:crop_bottom=6"
SHAPES = {
    "odd.webm": Recipe(f"{VP9} -pix_fmt yuv420p", size=(321, 241)),
    "odd-444.mp4": Recipe(f"{X264} -pix_fmt yuv444p", size=(321, 241)),
    "coded-larger.mp4": Recipe(f"{X264} -pix_fmt yuv420p", size=(322, 180)),
    "cropped.h264": Recipe(f"{X264} -pix_fmt yuv420p -bsf:v h264_metadata={CROP}"),
    "cropped.hevc": Recipe(f"{X265} -pix_fmt yuv420p10le -bsf:v hevc_metadata={CROP}"),
    "interlaced.ts": Recipe(f"{X264} -pix_fmt yuv420p -flags +ildct+ilme", frames=6),
    "wide-pixels.mp4": Recipe(f"{X264} -pix_fmt yuv420p -vf setsar=64/45:max=100"),
}

TIMINGS = {
    "b-frames.mp4": busy(f"{X264} -qp 35 -bf 3"),
    "b-frames.mov": busy(f"{X265} -x265-params qp=35:log-level=none:pools=none"),
    "b-frames.mkv": busy(f"{X264} -qp 35 -bf 3"),
    "vp9.webm": busy(f"{VP9} -crf 45"),
    "mpeg4.avi": busy("-c:v mpeg4 -q:v 12"),
    "late-start.ts": busy(f"{X264} -qp 35 -output_ts_offset 1234.5"),
    "late-start.mp4": busy(f"{X264} -qp 35 -output_ts_offset 7"),
    # The clock has 33 bits, and the muxer adds 1.4 s.
    "wrapping.ts": busy(f"{X264} -qp 35 -output_ts_offset {2**33 / 90000 - 2}"),
    "variable-rate.mp4": busy(f"{X264} -qp 35 -vf setpts=PTS+floor(N/7)*3 -fps_mode passthrough"),
    "index-first.mp4": busy(f"{X264} -qp 35 -movflags faststart"),
    "fragments.mp4": busy(f"{X264} -qp 35 -movflags frag_keyframe+empty_moov"),
}

SOUNDS = {
    "aac.mp4": beeping("", "aac"),
    "aac.mkv": beeping("", "aac"),
    "aac-late.ts": beeping("", "aac", offset=500),
    "mp3.mkv": beeping("", "libmp3lame"),
    "opus.mkv": beeping("-ar 48000", "libopus"),
    "pcm.mov": beeping("-ar 8000", "pcm_s16le"),
    "surround.mkv": beeping("-ac 6", "ac3"),
}

OTHER_TRACK = "-f lavfi -i testsrc2=size=96x64:rate=10:duration"
RECIPES = {
    **COLOURS,
    **HDR,
    **SHAPES,
    **TIMINGS,
    **SOUNDS,
    "dot.webm": Recipe(f"{VP9} -pix_fmt yuv420p", size=(1, 1)),
    "8k.mp4": Recipe(f"{X265} -vf scale=7680:4320:flags=neighbor -pix_fmt yuv420p", frames=1),
    "raw.h264": busy(f"{X264} -qp 35"),
    "cover-art.mp4": Recipe(
        f"{OTHER_TRACK}=0.1 -map 1 -map 0 {X264} -pix_fmt yuv420p -c:v:0 mjpeg -s:v:0 640x640 "
        "-color_range:v:0 pc -disposition:v:0 attached_pic"
    ),
    "preview-first.ts": Recipe(f"{OTHER_TRACK}=1 -map 1 -map 0 {X264} -pix_fmt yuv420p"),
    "second-is-default.mkv": Recipe(
        f"{OTHER_TRACK}=1 -map 1 -map 0 {X264} -pix_fmt yuv420p -s:v:0 640x360 "
        "-disposition:v:0 0 -disposition:v:1 default"
    ),
}


@dataclass
class Footage:
    folder: Path

    def get(self, name):
        path, recipe = self.folder / name, RECIPES[name]
        if path.exists():
            return path
        size = "x".join(map(str, recipe.size))
        if recipe.is_busy:
            seconds = f"trim=end_frame={recipe.frames}"
            source, data = f"-f lavfi -i testsrc2={size}:{recipe.rate},{seconds}", None
        else:
            source = f"-f rawvideo -pix_fmt rgb24 -s {size} -r {recipe.rate} -i -"
            data = np.stack([scenes.patches(*recipe.size)] * recipe.frames).tobytes()
        scenes.ffmpeg(*shlex.split(f"{source} {recipe.options}"), path, data=data)
        return path


if __name__ == "__main__":
    everything = Footage(Path(sys.argv[1]))
    everything.folder.mkdir(parents=True, exist_ok=True)
    for each in RECIPES:
        everything.get(each)
