"""Text for people to read."""


def printable(text: str) -> str:
    """Control characters, which a terminal would obey and XML forbids, become their escapes."""
    if text.replace("\n", "").isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def first_line(text: object) -> str:
    """Of a message or an error."""
    return str(text).strip().partition("\n")[0]
