from tax import RATE


def handler(event: dict[str, float], _context: object) -> dict[str, float]:
    return {"total": event["net"] * (100 + RATE) / 100}
