import numpy as np
import pytest
from PIL import Image, ImageDraw


@pytest.fixture(scope="session")
def draw_star():
    """Draws a disc with arms at the given angles, a little off centre and with noise."""

    def draw(arms, rng, size=24, turn=0.0):
        scale = 8 * size
        image = Image.new("L", (scale, scale), 40)
        pen = ImageDraw.Draw(image)
        centre = scale * (0.5 + rng.uniform(-0.03, 0.03, 2))
        pen.circle(centre.tolist(), 0.14 * scale, 200)
        for angle in np.radians(np.array(arms) + turn):
            tip = centre + 0.36 * scale * np.array([np.cos(angle), -np.sin(angle)])
            pen.line([*centre, *tip], 200, round(0.1 * scale))
        pixels = np.asarray(image.reduce(8)) * rng.uniform(0.8, 1.2) + rng.normal(
            0, 4, (size, size)
        )
        return pixels.clip(0, 255).astype(np.uint8)[..., None]

    return draw
