"""The message format of both transports. TandemBridge's wire.jl holds the same numbers.

A request is a handle, flags, the positional arguments as *values*, and the keywords as *names* and
*values*. A reply is its length, the extent of its arrays, a status, and tagged values. Numbers are
in the machine's byte order, and a count takes 8 bytes. These parts follow the tags:

    text      a count, and that many bytes of UTF-8
    names     one text, with NUL between the names
    values    a count, and that many tagged values
    shape     the rank in one byte, and a count for each axis

An array's elements stay out of the message, which gives their offset: into the shared mapping for
the worker, and from address zero in process.
"""

import struct
from enum import IntEnum

import numpy as np

(
    NOTHING,
    MISSING,
    FALSE,
    TRUE,
    INTEGER,  # 8 bytes
    FLOAT,  # 8 bytes
    STRING,  # text
    SCALAR,  # the element type, and one element
    BIG_INTEGER,  # hexadecimal text
    RATIONAL,  # two tagged integers
    ARRAY,  # the element type, whether it is in C order, shape, offset
    OBJECT_ARRAY,  # shape, values in Fortran order
    TUPLE,  # values
    NAMED_TUPLE,  # names, values
    TABLE,  # names, values
    DICTIONARY,  # values (the keys), values
    SET,  # values
) = range(17)

RETURNED, THREW, CANNOT_CROSS, UNAVAILABLE = range(4)

BORROW = 1  # wrap the arrays where they lie
MEASURE = 2  # follow the result with the costs of the call
RETURN_ARGUMENTS = 4  # and with the arguments as they are afterwards
NO_COLLECTION = 16  # collect no garbage until the reply has left
LOOSE_LISTS = 8  # a list of containers is a Vector{Any}, which needs no code for its type

ELEMENT_TYPES = tuple(
    np.dtype(code)
    for code in ("f8", "i8", "?", "f4", "f2", "i4", "i2", "i1", "u8", "u4", "u2", "u1", "c16", "c8")
)

ALIGNMENT = 64
COUNT = struct.Struct("=q")
REPLY_HEADER = struct.Struct("=qq")


class Service(IntEnum):
    """The handles of TandemBridge's own functions."""

    IS_INSTALLED = 1
    REQUIRE_PACKAGE = 2
    FIND_IN_PACKAGE = 3
    LOAD_FILE = 4
    FIND_IN_FILE = 5
    FACTS = 6
    SWAP_BLAS_THREADS = 7
    CHANGE_DIRECTORY = 8


def round_up(size: int, step: int) -> int:
    return -(-size // step) * step
