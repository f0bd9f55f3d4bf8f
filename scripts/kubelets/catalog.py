"""Reads and writes the catalog's tables."""

from pathlib import Path

DATA = Path(__file__).resolve().parents[2] / "src/catalog/data"

Row = dict[str, str]


def table(name: str, data: Path = DATA) -> list[Row]:
    lines = [line for line in (data / f"{name}.tsv").read_text().splitlines() if not line.startswith("#")]
    columns = [column.partition(":")[0] for column in lines[0].split("\t")]
    return [dict(zip(columns, line.split("\t"), strict=True)) for line in lines[1:]]


def save(name: str, rows: list[Row], data: Path) -> None:
    path = data / f"{name}.tsv"
    lines = path.read_text().splitlines()
    head = lines[: 1 + next(index for index, line in enumerate(lines) if not line.startswith("#"))]
    path.write_text("".join(f"{line}\n" for line in head + ["\t".join(row.values()) for row in rows]))


def minor(version: str) -> int:
    return int(version.split(".")[1])


def holds(row: Row, version: str) -> bool:
    """Whether a row's range of releases, such as `1.20-1.25` or `1.30+`, has this version."""
    first, _, last = row["releases"].rstrip("+").partition("-")
    return minor(first) <= minor(version) and (
        row["releases"].endswith("+") or minor(version) <= minor(last or first)
    )
