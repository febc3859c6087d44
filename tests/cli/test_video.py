import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image, ImageSequence

import abm
from abm.visualizations import save_video

SMALL = "run zombie --set size=12 --set initial_zombies=5 --set refuge=2 --until 4 --seed 1 --engine python"


def frames_of(path):
    with Image.open(path) as film:
        return [np.asarray(frame.convert("RGB")).astype(int) for frame in ImageSequence.Iterator(film)]


def test_a_gif_has_a_frame_a_step_and_leaves_the_run_as_it_was(command, tmp_path):
    assert command(f"{SMALL} --video z.gif --out filmed.csv").exit_code == 0
    command(f"{SMALL} --out plain.csv")
    assert (tmp_path / "filmed.csv").read_text() == (tmp_path / "plain.csv").read_text()
    orange = [(abs(frame - (0xE6, 0x9F, 0)).max(axis=2) < 20).sum() for frame in frames_of(tmp_path / "z.gif")]
    assert len(orange) == 5 and orange == sorted(orange) and orange[-1] > orange[0] > 0


def test_a_film_of_continuous_time_from_python(tmp_path):
    model = abm.load_model("celestial")(bodies="halley", integrator="leapfrog", engine="python")
    save_video(model, tmp_path / "comet.gif", until=2.5, frames=3, zoom="inner")
    assert len(frames_of(tmp_path / "comet.gif")) == 4 and model.time == 2.5


@pytest.mark.skipif(shutil.which("ffmpeg") is None, reason="ffmpeg is not installed")
def test_an_mp4_decodes_to_the_same_frames(command, tmp_path):
    assert command(f"{SMALL} --video z.mp4").exit_code == 0
    decode = ["ffmpeg", "-i", "z.mp4", "-f", "rawvideo", "-pix_fmt", "gray", "-"]
    assert len(subprocess.run(decode, capture_output=True, check=True).stdout) == 5 * 640 * 720


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{SMALL} --video z.mp4", "apt install ffmpeg"),
        (f"{SMALL} --video z.avi", ".gif or .mp4"),
        (f"{SMALL} --video z.gif --frames 0", "1 to 2,000 frames"),
        (f"{SMALL} --video z.gif --zoom inner", "no zoom"),
        (f"{SMALL} --video z.gif --until inf", "finite time"),
        (f"{SMALL} --frames 3", "go with --video"),
        ("run zombie-mixed --video z.gif", "no space to film"),
    ],
)
def test_refusals(command, tmp_path, monkeypatch, line, message):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = command(line)
    assert result.exit_code == 2 and message in " ".join(result.stderr.split())
    assert not list(tmp_path.iterdir())
