"""A Result as bytes: JSON, Arrow tables and plain arrays in a zip file, whose checksums reveal damage."""

import io
import json
import zipfile
from dataclasses import asdict

import numpy as np
import pyarrow as pa

from ..core.request import Request
from ..core.result import Result
from ..stats.finding import Finding


def to_bytes(result: Result) -> bytes:
    header = {
        "parameters": result.request.parameters(),
        "notes": result.notes,
        "facts": result.facts,
        "findings": {name: asdict(finding) for name, finding in result.findings.items()},
        "tables": list(result.tables),
        "arrays": list(result.arrays),
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("header", json.dumps(header, default=lambda value: value.tolist()))
        for index, frame in enumerate(result.tables.values()):
            table, sink = pa.Table.from_pandas(frame, nthreads=1), pa.BufferOutputStream()
            options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
            with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
                writer.write_table(table)
            archive.writestr(f"table{index}", sink.getvalue().to_pybytes())
        for index, array in enumerate(result.arrays.values()):
            with archive.open(f"array{index}", "w", force_zip64=True) as file:
                np.lib.format.write_array(file, array, allow_pickle=False)
    return buffer.getvalue()


def from_bytes(content: bytes, asked: Request) -> Result:
    """The stored Result of `asked`, which supplies the data's reference."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        header = json.loads(archive.read("header"))
        tables = {
            name: pa.ipc.open_stream(archive.read(f"table{index}")).read_all().to_pandas(use_threads=False)
            for index, name in enumerate(header["tables"])
        }
        arrays = {
            name: np.load(io.BytesIO(archive.read(f"array{index}")), allow_pickle=False)
            for index, name in enumerate(header["arrays"])
        }
    request = type(asked)(data=asked.data, **header["parameters"])
    findings = {name: Finding(**fields) for name, fields in header["findings"].items()}
    return Result(request, tables, header["notes"], header["facts"], arrays, findings)
