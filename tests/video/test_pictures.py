"""Pictures as cameras, scanners and editors save them. Each is held against the colours that were put in."""

import subprocess
import sys
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image, ImageCms

from bcn_mm.video.decode import Segment, VideoError
from bcn_mm.video.frame_folder import FrameFolder

RED, BLUE, WHITE = (200, 40, 40), (40, 40, 200), (255, 255, 255)
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def halves(left=RED, right=BLUE, mode="RGB"):
    picture = Image.new(mode, (64, 32), left)
    picture.paste(Image.new(mode, (32, 32), right), (32, 0))
    return picture


def with_red_and_blue_swapped(profile):
    return profile.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")


def turned():
    exif = Image.Exif()
    exif[0x0112] = 6  # to be shown a quarter turn clockwise
    return halves().rotate(90, expand=True), {"exif": exif.tobytes()}


GREYS = (64,) * 3, (192,) * 3
SAVED = {
    **{f"plain.{suffix}": (halves(), {}, (RED, BLUE)) for suffix in ("HEIC", "avif", "bmp", "jfif", "tiff", "webp")},
    **{f"turned.{suffix}": (*turned(), (RED, BLUE)) for suffix in ("jpg", "png", "tif", "webp", "avif", "heic")},
    **{
        f"profile.{suffix}": (halves(), {"icc_profile": with_red_and_blue_swapped(SRGB)}, (BLUE, RED))
        for suffix in ("png", "jpg", "heic")
    },
    "damaged_profile.png": (halves(), {"icc_profile": SRGB[:200]}, (RED, BLUE)),
    "transparent.png": (halves((*RED, 255), (0, 0, 0, 0), "RGBA"), {"icc_profile": SRGB}, (RED, WHITE)),
    "half_transparent.png": (halves((0, 191), (0, 63), "LA"), {}, GREYS),
    "palette.png": (halves().quantize(2), {"transparency": halves().quantize(2).getpixel((63, 0))}, (RED, WHITE)),
    "deep.png": (Image.fromarray(np.asarray(halves(64, 192, "L"), np.uint16) * 257), {}, GREYS),
    "real_numbers.tif": (halves(0.25, 0.75, "F"), {}, GREYS),
    "print.jpg": (halves((55, 215, 215, 0), (215, 215, 55, 0), "CMYK"), {}, (RED, BLUE)),
    "two_pages.tif": (halves(), {"save_all": True, "append_images": [halves(WHITE)]}, (RED, BLUE)),
    "webp_by_another_name.jpg": (halves(), {"format": "WEBP"}, (RED, BLUE)),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_picture_is_read_as_a_viewer_shows_it_alone_and_as_a_frame(tmp_path, name):
    picture, options, colours = SAVED[name]
    picture.save(tmp_path / name, **options)
    for clip in (Segment(tmp_path / name), FrameFolder(tmp_path)):
        (shown,) = clip.pictures()
        assert shown.shape == (32, 64, 3)
        np.testing.assert_allclose(shown[16, [8, 56]], colours, atol=6)


def test_an_animation_has_all_its_frames(tmp_path):
    halves().save(tmp_path / "a.png", save_all=True, append_images=[halves(BLUE)])
    assert [tuple(frame[0, 0]) for frame in Segment(tmp_path / "a.png").pictures()] == [RED, BLUE]


def test_a_panorama_is_shrunk(tmp_path):
    halves().resize((16384, 64)).save(tmp_path / "wide.jpg")
    (shown,) = Segment(tmp_path / "wide.jpg").pictures()
    assert shown.shape == (32, 8192, 3)
    np.testing.assert_allclose(shown[16, [0, -1]], (RED, BLUE), atol=6)


@pytest.mark.parametrize("suffix", ["jpg", "png", "heic", "avif", "webp", "tif"])
def test_a_picture_that_is_cut_short_is_named(tmp_path, suffix):
    path = tmp_path / f"1.{suffix}"
    Image.effect_noise((64, 64), 50).convert("RGB").save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    for clip in (Segment(path), FrameFolder(tmp_path)):
        with pytest.raises(VideoError, match=f"1.{suffix}:? does not decode"):
            clip.check()


def test_a_video_of_pngs_with_a_colour_profile_is_read_and_turned(tmp_path):
    halves().rotate(-90, expand=True).save(tmp_path / "frame.png", icc_profile=SRGB)
    with av.open(str(tmp_path / "a.mov"), "w") as container:
        stream = container.add_stream("png", rate=1, width=32, height=64, pix_fmt="rgb24")
        stream.set_display_rotation(90)
        for number in range(3):
            packet = av.Packet((tmp_path / "frame.png").read_bytes())
            packet.stream, packet.pts, packet.dts, packet.duration = stream, number, number, 1
            packet.time_base, packet.is_keyframe = Fraction(1), True
            container.mux(packet)
    # In a process of its own, since the fault was a crash.
    code = "from bcn_mm.video import read_frames; print(read_frames('a.mov', [0, 2])[1, 0, ::63].tolist())"
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.strip() == str([list(RED), list(BLUE)])
