"""The largest input that the readers take."""

from evoray.errors import InputError

MAX_BYTES = 4_000_000_000
MAX_VALUES = 500_000_000
MAX_LINES = 50_000_000
MAX_LINE_BYTES = 500_000_000
# Tables shrink 3 to 5 times, and about 100 times if nearly all values are zero.
MAX_EXPANSION = 300
EXPANSION_CHECKED_FROM = 64_000_000


def check_bytes(name: str, size: int, packed: int | None = None) -> None:
    """Refuse `size` bytes of content, unpacked from `packed` bytes."""
    if size > MAX_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_BYTES / 1e9:g} GB")
    if packed is not None and size > max(EXPANSION_CHECKED_FROM, MAX_EXPANSION * packed):
        raise InputError(
            f"{name} unpacks to more than {MAX_EXPANSION} times its size, which is the limit; "
            "if it really holds data, unpack it first"
        )


def check_shape(name: str, rows: int, columns: int) -> None:
    if rows > MAX_LINES:
        raise InputError(f"{name} has more rows than the limit of {MAX_LINES:,}")
    if rows * columns > MAX_VALUES:
        raise InputError(
            f"{name} has {rows:,} x {columns:,} values, more than the limit of {MAX_VALUES:,}"
        )
