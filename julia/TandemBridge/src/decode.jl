# fatou-ignore-file discouraged-function: a request is raw memory, which its transport keeps alive

"""
A position in a request. An array lies at `base` plus its offset, and is wrapped where it lies if
`borrow` is set, or else copied. With `loose`, a list of containers stays a `Vector{Any}`.
"""
mutable struct Reader
    position::Ptr{UInt8}
    const base::Ptr{UInt8}
    borrow::Bool
    loose::Bool
end

Reader(position, base, borrow) = Reader(position, base, borrow, false)

function take(reader::Reader, ::Type{T}) where {T}
    value = unsafe_load(Ptr{T}(reader.position))
    reader.position += sizeof(T)
    return value
end

function take_string(reader::Reader)
    size = take(reader, Int64)
    text = unsafe_string(reader.position, size)
    reader.position += size
    return text
end

take_values(reader::Reader) = Any[decode(reader) for _ in 1:take(reader, Int64)]
take_shape(reader::Reader) = as_tuple(Any[take(reader, Int64) for _ in 1:take(reader, UInt8)])
take_element_type(reader::Reader) = ELEMENT_TYPES[take(reader, UInt8) + 1]

function take_named_tuple(reader::Reader)
    names = Any[Symbol(name) for name in eachsplit(take_string(reader), '\0'; keepempty = false)]
    values = take_values(reader)
    isempty(values) && return (;)
    # NamedTuple's own constructors would be compiled anew for each set of names and types.
    type = NamedTuple{as_tuple(names), typeof(as_tuple(values))}
    return ccall(:jl_new_structv, Any, (Any, Ptr{Any}, UInt32), type, values, length(values))
end

as_tuple(values::Vector{Any}) = (values...,)

function take_array(reader::Reader)
    type = take_element_type(reader)
    transposed = take(reader, Bool)
    shape = take_shape(reader)
    return array_at(reader.base + take(reader, Int64), type, shape, transposed, reader.borrow)
end

function array_at(address::Ptr{UInt8}, ::Type{T}, shape::Dims, transposed, borrow) where {T}
    if shape isa Dims{2} && transposed
        stored = unsafe_wrap(Array, Ptr{T}(address), reverse(shape))
        return borrow ? transpose(stored) : copy_transposed(stored)
    end
    array = unsafe_wrap(Array, Ptr{T}(address), shape)
    return borrow ? array : copyto!(allocate(T, shape), array)
end

const PAGE = 4096
const MADV_HUGEPAGE = Cint(14)

"A new array. A large one asks for huge pages, as NumPy's do, since page faults dominate a copy."
function allocate(::Type{T}, shape::Dims) where {T}
    array = Array{T}(undef, shape)
    if Sys.islinux() && sizeof(array) >= 1 << 22
        start = round_up(Int(pointer(array)), PAGE)
        @ccall madvise(start::Int, (sizeof(array) - PAGE)::Csize_t, MADV_HUGEPAGE::Cint)::Cint
    end
    return array
end

# In tiles, so that both matrices stay in the cache. `permutedims` goes element by element.
function copy_transposed(stored::Matrix)
    columns, rows = size(stored)
    matrix = allocate(eltype(stored), (rows, columns))
    for first_row in 1:64:rows, column in 1:columns
        for row in first_row:min(first_row + 63, rows)
            @inbounds matrix[row, column] = stored[column, row]
        end
    end
    return matrix
end

"""
The values in a vector of the narrowest type. With `promote`, integers among floats become floats,
as in a vector literal, if none is rounded by that.
"""
function narrow(values::Vector{Any}; promote::Bool = false)
    isempty(values) && return values
    type = Union{}
    for value in values
        value isa type || (type = Base.promote_typejoin(type, typeof(value)))
    end
    if promote && type === Real && all(is_exact_float, values)
        type = Float64
    end
    return vector_of(type, values)
end

# Julia caches a method for built-in types with this package only if the method is the package's.
@noinline vector_of(::Type{T}, values::Vector{Any}) where {T} = convert(Vector{T}, values)

is_exact_float(@nospecialize(value)) = value isa Float64 ||
    (value isa Int64 && -2^53 <= value <= 2^53)

function take_object_array(reader::Reader)
    shape = take_shape(reader)
    values = take_values(reader)
    if !reader.loose || all(value -> value isa Union{Number, String}, values)
        values = narrow(values; promote = true)
    end
    return shape isa Dims{1} ? values : reshape(values, shape)
end

function take_dictionary(reader::Reader)
    keys = narrow(take_values(reader))
    return dictionary(keys, narrow(take_values(reader)))
end

dictionary(keys::Vector{K}, values::Vector{V}) where {K, V} = Dict{K, V}(zip(keys, values))

function decode(reader::Reader)::Any
    tag = take(reader, Tag)
    tag == FLOAT && return take(reader, Float64)
    tag == INTEGER && return take(reader, Int64)
    tag == ARRAY && return take_array(reader)
    tag == STRING && return take_string(reader)
    tag == TRUE && return true
    tag == FALSE && return false
    tag == NOTHING && return nothing
    tag == MISSING && return missing
    tag == TUPLE && return as_tuple(take_values(reader))
    tag == NAMED_TUPLE && return take_named_tuple(reader)
    tag == TABLE && return take_named_tuple(reader)
    tag == OBJECT_ARRAY && return take_object_array(reader)
    tag == SCALAR && return take(reader, take_element_type(reader))
    tag == DICTIONARY && return take_dictionary(reader)
    tag == SET && return Set(narrow(take_values(reader)))
    tag == BIG_INTEGER && return parse(BigInt, take_string(reader); base = 16)
    tag == RATIONAL && return decode(reader) // decode(reader)
    error("the request holds the unknown tag ", UInt8(tag))
end
