import av
import numpy as np

from bcn_mm.video import read_frames


def test_a_video_whose_title_is_not_utf8_opens(tmp_path):
    """Under PyAV 18 and 19, which differ in how they read tags."""
    path = tmp_path / "clip.avi"
    with av.open(str(path), "w") as container:
        container.metadata["title"] = "cafX"
        stream = container.add_stream("mpeg4", rate=2, width=16, height=16)
        frame = av.VideoFrame.from_ndarray(np.full((16, 16, 3), 100, np.uint8), format="rgb24")
        container.mux([*stream.encode(frame), *stream.encode()])
    assert path.read_bytes().count(b"cafX") == 1
    path.write_bytes(path.read_bytes().replace(b"cafX", "café".encode("latin-1")))
    np.testing.assert_allclose(read_frames(path, [0]), np.full((1, 16, 16, 3), 100), atol=3)
