"""Reads a KubeletConfiguration's fields from the Go type records in an amd64 kubelet, without running it."""

import struct
from collections.abc import Iterator
from pathlib import Path

POINTER, SLICE, MAP, STRUCT = 22, 23, 21, 25
SCALARS = {1: "bool", 2: "int64", 5: "int32", 6: "int64", 10: "uint32", 14: "float", 24: "string"}
# Structs that are written as text, by their first Go field.
AS_TEXT = {"Duration": "duration", "i": "quantity", "Quantity": "quantity", "Time": "timestamp"}
FIELD_SIZE = 24


class Image:
    """An ELF file, addressed by file offset."""

    def __init__(self, path: Path) -> None:
        self.data = bytearray(path.read_bytes())
        programs, sections = self.read("QQ", 32)
        program_count, _, section_count = self.read("HHH", 56)
        headers = (self.read("IIQQQQ", programs + 56 * index) for index in range(program_count))
        self._loads = [(at, address, size) for kind, _, at, address, _, size in headers if kind == 1]
        for index in range(section_count):
            _, kind, _, _, at, size = self.read("IIQQQQ", sections + 64 * index)
            if kind == 4:
                self._relocate(at, size)

    def _relocate(self, at: int, size: int) -> None:
        """A position-independent build keeps its pointers in a RELA section."""
        for address, info, value in struct.iter_unpack("<QQQ", bytes(self.data[at : at + size])):
            if info == 8 and (place := self._offset(address)) is not None:
                struct.pack_into("<Q", self.data, place, value)
        self.data[at : at + size] = bytes(size)

    def _offset(self, address: int) -> int | None:
        return next(
            (address - start + at for at, start, size in self._loads if 0 <= address - start < size), None
        )

    def read(self, layout: str, at: int) -> tuple[int, ...]:
        return struct.unpack_from("<" + layout, self.data, at)

    def follow(self, at: int) -> int:
        return self._offset(self.read("Q", at)[0]) or 0

    def pointer_to(self, target: int) -> int:
        address = next(target - at + start for at, start, size in self._loads if 0 <= target - at < size)
        return self.data.find(struct.pack("<Q", address))


class Types:
    def __init__(self, path: Path) -> None:
        self._image = Image(path)
        # A name's length has been a varint since Go 1.17, and was two bytes before.
        for self._width in (1, 2):
            parts = (b"StaticPodPath", b'json:"staticPodPath,omitempty"')
            known = self._image.data.find(
                b"\3" + b"".join(len(p).to_bytes(self._width, "big") + p for p in parts)
            )
            if known >= 0:
                break
        field = self._image.pointer_to(known)
        while self._name_and_key(field)[0] != "TypeMeta":
            field -= FIELD_SIZE
        self._root = self._image.pointer_to(field) - 56

    def fields(self) -> dict[str, str]:
        """Each field's path and kind, as the catalog spells them."""
        return {
            path: kind for path, kind in self._below(self._root, "") if path not in ("apiVersion", "kind")
        }

    def _text(self, at: int) -> tuple[str, int]:
        data = self._image.data
        length, start = int.from_bytes(data[at : at + self._width], "big"), at + self._width
        if self._width == 1 and length > 127:
            length, start = length - 128 + (data[start] << 7), start + 1
        return data[start : start + length].decode(), start + length

    def _name_and_key(self, field: int) -> tuple[str, str | None]:
        record = self._image.follow(field)
        name, end = self._text(record + 1)
        tag = self._text(end)[0] if self._image.data[record] & 2 else ""
        return name, tag.split('json:"')[1].split('"')[0].split(",")[0] if 'json:"' in tag else None

    def _below(self, at: int, prefix: str) -> Iterator[tuple[str, str]]:
        for index in range(self._image.read("Q", at + 64)[0]):
            field = self._image.follow(at + 56) + FIELD_SIZE * index
            key = self._name_and_key(field)[1]
            kind, inner = self._kind(self._image.follow(field + 8))
            if key and key != "-":
                yield prefix + key, kind
            if key != "-" and kind.startswith("object"):
                step = "" if not key else f"{key}[]." if kind == "object-list" else f"{key}."
                yield from self._below(inner, prefix + step)

    def _kind(self, at: int) -> tuple[str, int]:
        """The kind of a type, and where its innermost type is."""
        image = self._image
        code = image.data[at + 23] & 31
        if code in (POINTER, SLICE, MAP):
            kind, inner = self._kind(image.follow(at + (56 if code == MAP else 48)))
            return kind + {POINTER: "", SLICE: "-list", MAP: "-map"}[code], inner
        if code != STRUCT:
            return SCALARS.get(code, f"go-kind-{code}"), at
        name, key = self._name_and_key(image.follow(at + 56))
        return AS_TEXT.get(name, "object") if key is None else "object", at
