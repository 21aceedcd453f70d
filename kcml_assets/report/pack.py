"""Query results in the compact form that web/data.js reads.

Rows come in blocks. A block's column is two deflated blobs: its distinct values as JSON, and each row's place among
them. The browser inflates only the blobs that a question touches.
"""

import base64
import json
import zlib
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

BLOCK_ROWS = 500_000


class Packer:
    def __init__(self) -> None:
        self.blobs: list[str] = []

    def pack(self, rows: duckdb.DuckDBPyRelation) -> dict[str, Any]:
        """Add the rows to `blobs`, and return where the browser finds them."""
        blocks = [
            {"size": len(block), "columns": {name: self._column(block[name]) for name in rows.columns}}
            for block in rows.to_arrow_reader(BLOCK_ROWS)
        ]
        return {"columns": rows.columns, "blocks": blocks}

    def _column(self, column: pa.Array) -> tuple[int, int]:
        encoded = column.dictionary_encode(null_encoding="encode")
        values = json.dumps(encoded.dictionary.to_pylist(), separators=(",", ":"), allow_nan=False)
        width = max(1, -(-(len(encoded.dictionary) - 1).bit_length() // 8))
        # All the low bytes, then all the next: neighbouring rows differ little, so the high ones shrink to nothing.
        planes = encoded.indices.to_numpy().astype("<u4").view(np.uint8).reshape(-1, 4)[:, :width].T
        return self._blob(values.encode()), self._blob(planes.tobytes())

    def _blob(self, content: bytes) -> int:
        self.blobs.append(base64.b64encode(zlib.compress(content, level=1)).decode())
        return len(self.blobs) - 1
