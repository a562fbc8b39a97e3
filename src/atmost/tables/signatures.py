"""Files that hold data but are not read, told by their first bytes, so that a refusal can name them."""

import re

from atmost.errors import InputError

_SAVE = "save the table as CSV or Parquet"
_FROM_PYTHON = f"load it in Python and pass the data itself, or {_SAVE}"
_ALONE = "it is read only as a file by itself, neither packed nor row by row from a pipe"
_FORMATS = {
    rb"\x93NUMPY": f"a NumPy array (npy); {_FROM_PYTHON}",
    rb"\x80[\x02-\x05]": f"a Python pickle, which could run code if it were opened; {_FROM_PYTHON}",
    rb"ARROW1\0|FEA1\0|\xff\xff\xff\xff": f"an Arrow (Feather) file; {_FROM_PYTHON}",
    rb"\x89HDF": f"an HDF5 file; {_FROM_PYTHON}",
    rb"SQLite format 3\0": f"an SQLite database; {_SAVE}",
    rb"(?s:.{8}DUCK..)\0\0": f"a DuckDB database; pass a relation in Python, or {_SAVE}",
    rb"ORC[\0-\x08\x0b\x11]|ORC\n[\x01-\x08]": f"an ORC file; {_SAVE}",
    rb"Obj\x01": f"an Avro file; {_SAVE}",
    rb"(?:RDX[23]\n)?X\n\0\0": f"an R data file (rds or RData); {_SAVE}",
    rb"MATLAB \d\.\d MAT": f"a MATLAB file; {_SAVE}",
    rb"<stata_dta>": f"a Stata file; {_SAVE}",
    rb"\$FL[23]@": f"an SPSS file; {_SAVE}",
    rb"\0{12}\xc2\xea\x81\x60": f"a SAS file; {_SAVE}",
    rb"%PDF-\d": f"a PDF document; {_SAVE}",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive; unpack it",
    rb"(?s:.{257})ustar *\0": "a tar archive; unpack it",
    rb"PAR1\x15": f"a Parquet file; {_ALONE}",
    rb"PK\x03\x04": f"a workbook or a ZIP archive; {_ALONE}",
}


def refuse_other_format(start: bytes, name: str) -> None:
    for signature, what in _FORMATS.items():
        if re.match(signature, start):
            raise InputError(f"{name} is {what}")
