"""What is known of a photo without decoding it."""

from dataclasses import dataclass

SUFFIXES = frozenset(
    (".jpg", ".jpeg", ".jpe", ".png", ".tif", ".tiff", ".bmp", ".webp", ".gif", ".heic", ".heif")
)


@dataclass(frozen=True, slots=True)
class Stamp:
    """What a photo was when points were placed on it. The size is as a viewer shows it."""

    width: int
    height: int
    orientation: int
    digest: str

    def change_to(self, now: "Stamp") -> str:
        """What happened to the photo since, or nothing."""
        if now == self:
            return ""
        turned = (now.height, now.width) == (self.width, self.height) and now.width != now.height
        if turned or now.orientation != self.orientation:
            return "rotated"
        return "replaced" if (now.width, now.height) == (self.width, self.height) else "resized"
