"""What every writer of MLIR text needs."""


def quoted(text: str) -> str:
    """As an MLIR string in which nothing looks like a value's name."""
    plain = (chr(b) if 32 <= b < 127 and b not in b'"\\%' else f"\\{b:02X}" for b in text.encode())
    return f'"{"".join(plain)}"'
