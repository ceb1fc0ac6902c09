# The message format. pysrc/tandemfit/bridge/wire.py describes it, and holds the same numbers.

@enum Tag::UInt8 begin
    NOTHING
    MISSING
    FALSE
    TRUE
    INTEGER
    FLOAT
    STRING
    SCALAR
    BIG_INTEGER
    RATIONAL
    ARRAY
    OBJECT_ARRAY
    TUPLE
    NAMED_TUPLE
    TABLE
    DICTIONARY
    SET
end

@enum Status::UInt8 RETURNED THREW CANNOT_CROSS UNAVAILABLE

const BORROW = 0x01
const MEASURE = 0x02
const RETURN_ARGUMENTS = 0x04
const LOOSE_LISTS = 0x08
const NO_COLLECTION = 0x10

const ELEMENT_TYPES = DataType[
    Float64,
    Int64,
    Bool,
    Float32,
    Float16,
    Int32,
    Int16,
    Int8,
    UInt64,
    UInt32,
    UInt16,
    UInt8,
    ComplexF64,
    ComplexF32,
]
const Element = Union{ELEMENT_TYPES...}

const ALIGNMENT = 64

round_up(size::Int, step::Int) = cld(size, step) * step
