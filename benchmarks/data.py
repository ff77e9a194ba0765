"""Real pictures and videos, from the data folder beside the checkout."""

from pathlib import Path

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def photos() -> list[Path]:
    """Several hundred, all different."""
    found = sorted(DATA.glob("cartons/teach/*/*")) + sorted(DATA.glob("things/teach/*/*"))
    if not found:
        raise SystemExit(f"The benchmark's pictures are not in {DATA}.")
    return found


def video() -> Path:
    return DATA / "videos" / "later" / "cup.mp4"
