"""zerohop transcribe: on real Whisper weights, and on a stand-in whose answers are known."""

import json
import os
import re
import shutil
import subprocess

import pytest

import program
import scenes
import stand_in_whisper
import weights
from loopback import require_extra


def transcribe(*arguments, **options):
    result = program.call("transcribe", *arguments, **options)
    assert result.returncode == 0, result.stderr
    return program.read_lines(result.stdout)


def cues_of(path):
    """As FFmpeg reads them."""
    command = ["ffprobe", "-v", "error", "-of", "json", "-show_packets", path]
    packets = json.loads(subprocess.check_output(command))["packets"]
    # FFmpeg 8.1 now and then writes stray bytes into the header, which is left undecoded.
    texts = scenes.ffmpeg("-i", path, "-f", "ass", "-").split(b",0,0,0,,")[1:]
    return [
        (
            float(one["pts_time"]),
            float(one["pts_time"]) + float(one["duration_time"]),
            text.splitlines()[0].decode(),
        )
        for one, text in zip(packets, texts, strict=True)
    ]


def speak(path, text, voice="en-us"):
    if not shutil.which("espeak-ng"):
        pytest.skip("espeak-ng is not installed")
    subprocess.run(["espeak-ng", "-v", voice, "-s", "120", "-w", path, text], check=True)
    return path


def words_of(phrases):
    return set(re.findall(r"\w+", " ".join(phrase["text"] for phrase in phrases).lower()))


@pytest.fixture(scope="module")
def whisper():
    require_extra("whisper.cpp")
    return weights.whisper()


def test_a_videos_speech_is_heard_at_its_time(whisper, clip, tmp_path):
    said = "Hello world. This is a test of the system. Thank you very much."
    late = ["-itsoffset", "2", "-i", speak(tmp_path / "said.wav", said)]
    scenes.ffmpeg("-i", clip, *late, "-c:v", "copy", "-ac", "2", tmp_path / "talk.mkv")
    phrases = transcribe(tmp_path / "talk.mkv", "--model", whisper)
    assert len(words_of(phrases) & words_of([{"text": said}])) >= 11
    assert {phrase["language"] for phrase in phrases} == {"english"}
    assert phrases[0]["start"] == pytest.approx(2, abs=0.3)
    assert 6 < phrases[-1]["end"] < 10


def test_speech_is_translated(whisper, tmp_path):
    said = speak(
        tmp_path / "said.wav",
        "Hola amigos. Tengo un perro y un gato. Muchas gracias por todo.",
        "es",
    )
    phrases = transcribe(said, "--model", whisper, "--language", "ES", "--translate")
    assert len(words_of(phrases) & {"i", "have", "a", "dog", "cat", "thank", "you", "much"}) >= 5
    assert phrases[0]["language"] == "spanish"


def test_a_language_or_a_model_that_whisper_refuses_is_named(whisper, tmp_path):
    said = speak(tmp_path / "said.wav", "Hello.")
    result = program.call("transcribe", said, "--model", whisper, "--language", "klingon")
    assert (result.returncode, "no language 'klingon'" in result.stderr) == (2, True)
    (tmp_path / "cut.bin").write_bytes(whisper.read_bytes()[:5_000_000])
    result = program.call("transcribe", said, "--model", tmp_path / "cut.bin")
    assert result.stderr.startswith("error[model.unsupported]: whisper-server did not start")


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    return stand_in_whisper.install(tmp_path)


def write_tones(path, tones, seconds, *options):
    """Each is a start, an end and a pitch."""
    terms = [f"between(t,{start},{end})*sin({pitch}*2*PI*t)/2" for start, end, pitch in tones]
    source = f"aevalsrc='{'+'.join(terms) or 0}':d={seconds}:s=44100"
    if not scenes.ffmpeg_has("filters", "aevalsrc"):
        pytest.skip("this FFmpeg makes no tones")
    scenes.ffmpeg("-f", "lavfi", "-i", source, *options, path)
    return path


def assert_tones(heard, tones, slack=0.03):
    assert [one[2] for one in heard] == [f"{pitch} Hz" for _, _, pitch in tones]
    for one, tone in zip(heard, tones, strict=True):
        assert one[:2] == pytest.approx(tone[:2], abs=slack)


def timed(phrases):
    return [(one["start"], one["end"], one["text"]) for one in phrases]


def test_long_sound_is_cut_between_phrases_and_silence_is_not_sent(stand_in, tmp_path):
    tones = [(1, 19, 300), (19.5, 24, 400), (24.5, 33, 500), (3700.25, 3701, 600)]
    sound = write_tones(tmp_path / "long.wav", [*tones[:3], (35.25, 36, 600)], 37)
    gap = ["-af", "asetpts='PTS+gte(T,34)*3000/TB+gte(T,35)*665/TB'", "-c:a", "pcm_s16le"]
    scenes.ffmpeg("-i", sound, *gap, tmp_path / "long.mkv")
    outputs = ["-o", "-", "-o", tmp_path / "a.srt", "-o", tmp_path / "a.vtt"]
    phrases = transcribe(tmp_path / "long.mkv", "--model", stand_in, *outputs)
    for heard in (timed(phrases), cues_of(tmp_path / "a.srt"), cues_of(tmp_path / "a.vtt")):
        assert_tones(heard, tones)
    # The first piece settles the language.
    asked = stand_in.with_suffix(".log").read_text().splitlines()
    assert asked == ["auto false", "tonal false", "tonal false"]


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mp3", []), ("a.m4a", ["-ac", "6"]), ("a.ogg", ["-ar", "8000"]), ("a.ts", ["-ac", "2"])],
)
def test_any_format_keeps_its_times(stand_in, tmp_path, name, options):
    tones = [(0.5, 1, 700), (2, 3, 900)]
    with write_tones(tmp_path / name, tones, 3.5, *options).open("rb") as file:
        assert_tones(timed(transcribe("-", "--model", stand_in, stdin=file)), tones, 0.08)


def test_each_input_gets_subtitles_of_its_own_and_a_bad_one_costs_no_other(
    stand_in, clip, tmp_path
):
    one, two = (write_tones(tmp_path / f"{pitch}.wav", [(1, 2, pitch)], 3) for pitch in (300, 400))
    result = program.call(
        "transcribe", one, clip, two, "--model", stand_in, "-o", tmp_path / "a.vtt"
    )
    assert (result.returncode, "error[codec.no_sound]" in result.stderr) == (1, True)
    for pitch in (300, 400):
        assert_tones(cues_of(tmp_path / f"a-{pitch}.vtt"), [(1, 2, pitch)])


def test_what_is_left_of_a_damaged_file_is_heard(stand_in, tmp_path):
    whole = write_tones(tmp_path / "a.mka", [(1, 2, 300), (8, 9, 400)], 10, "-c:a", "pcm_s16le")
    whole.write_bytes(whole.read_bytes()[:400000])
    result = program.call("transcribe", whole, "--model", stand_in)
    assert (result.returncode, "error[codec.damaged]" in result.stderr) == (1, True)
    assert_tones(timed(program.read_lines(result.stdout)), [(1, 2, 300)])


def test_text_stays_text(stand_in, tmp_path, monkeypatch):
    monkeypatch.setenv("STAND_IN_SAYS", ' <i>"é" & --> b</i>\n\nc')
    sound = write_tones(tmp_path / "a.wav", [(1, 2, 300)], 3)
    outputs = ["-o", "-", "-o", tmp_path / "a.srt", "-o", tmp_path / "a.vtt"]
    (phrase,) = transcribe(sound, "--model", stand_in, *outputs)
    assert phrase["text"] == '300 Hz <i>"é" & --> b</i>\n\nc'
    for name in ("a.srt", "a.vtt"):
        ((_, _, text),) = cues_of(tmp_path / name)
        assert text.replace("\u2060", "") == '300 Hz <i>"é" & --> b</i>  c'


def test_mistakes_are_refused(stand_in, clip, tmp_path):
    sound = write_tones(tmp_path / "a.wav", [], 1)
    (tmp_path / "en.bin").write_bytes(b"lmgg" + (51864).to_bytes(4, "little"))
    for code, arguments in [
        ("model.invalid", [sound, "--model", clip]),
        ("io.not_found", [sound, "--model", tmp_path / "none.bin"]),
        ("codec.no_sound", [clip, "--model", stand_in]),
        ("misconfig.usage", [sound, "--model", stand_in, "-o", "a.txt"]),
        ("misconfig.option", [sound, "--model", tmp_path / "en.bin", "--translate"]),
    ]:
        assert program.call("transcribe", *arguments).stderr.startswith(f"error[{code}]")
