"The memory of an array in a reply, and the offset at which Python will look for it."
struct Block
    owner::Any
    address::Ptr{UInt8}
    size::Int
    offset::Int
end

"""
A reply in the making. If `shared`, its arrays get offsets from `extent` on, and the caller copies
the `blocks` there. Otherwise their offsets are their addresses, and `blocks` keeps them alive.
"""
mutable struct Writer
    const bytes::Vector{UInt8}
    const blocks::Vector{Block}
    const shared::Bool
    extent::Int
end

Writer(shared::Bool) = Writer(UInt8[], Block[], shared, 0)

"Room at the start of a reply for two integers: its length and the extent of its arrays."
const HEADER_SIZE = 16
const DEEPEST_NESTING = 100

function restart!(writer::Writer, extent::Int)
    resize!(writer.bytes, HEADER_SIZE)
    empty!(writer.blocks)
    writer.extent = extent
    return writer
end

function finish!(writer::Writer)
    bytes = writer.bytes
    GC.@preserve bytes unsafe_store!(
        Ptr{NTuple{2, Int64}}(pointer(bytes)),
        (length(bytes), writer.extent),
    )
    return writer
end

"A value that Python has no counterpart for. `position` grows as the error passes its containers."
mutable struct CannotCross <: Exception
    const description::String
    position::String
end

function put(writer::Writer, value::T) where {T}
    bytes = writer.bytes
    start = length(bytes)
    resize!(bytes, start + sizeof(T))
    GC.@preserve bytes unsafe_store!(Ptr{T}(pointer(bytes, start + 1)), value)
    return nothing
end

function put(writer::Writer, text::String)
    put(writer, sizeof(text))
    append!(writer.bytes, codeunits(text))
    return nothing
end

function put(writer::Writer, tag::Tag, value)
    put(writer, tag)
    return put(writer, value)
end

function put_element_type(writer::Writer, type::DataType)
    return put(writer, UInt8(findfirst(known -> known === type, ELEMENT_TYPES)::Int - 1))
end

function put_shape(writer::Writer, @nospecialize(shape::Tuple))
    put(writer, UInt8(nfields(shape)))
    for axis in 1:nfields(shape)
        put(writer, getfield(shape, axis)::Int)
    end
end

function put_array(writer::Writer, array::Array{T}, transposed::Bool) where {T}
    put(writer, ARRAY)
    put_element_type(writer, T)
    put(writer, transposed)
    put_shape(writer, transposed ? reverse(size(array)) : size(array))
    address = Ptr{UInt8}(pointer(array))
    offset = writer.shared ? writer.extent : Int(address)
    push!(writer.blocks, Block(array, address, sizeof(array), offset))
    writer.extent += round_up(sizeof(array), ALIGNMENT)
    return put(writer, offset)
end

"Write `values`. `label(index)` says where one of them stands, for the error if it cannot cross."
function put_values(@nospecialize(label), writer::Writer, values::Vector{Any}, depth::Int)
    depth > DEEPEST_NESTING &&
        throw(CannotCross("a container that holds itself, or is nested too deeply", ""))
    put(writer, length(values))
    for index in eachindex(values)
        try
            isassigned(values, index) || throw(CannotCross("an undefined element", ""))
            encode(writer, values[index], depth + 1)
        catch exception
            if exception isa CannotCross && depth < 8
                exception.position = label(index)::String * exception.position
            end
            rethrow()
        end
    end
end

fields_of(@nospecialize(value)) = Any[getfield(value, index) for index in 1:nfields(value)]

function elements_of(collection)
    return Any[element for element in collection]
end

function elements_of(array::Array)
    elements = Vector{Any}(undef, length(array))
    for index in eachindex(array)
        isassigned(array, index) && (elements[index] = array[index])
    end
    return elements
end

function put_named(writer::Writer, tag::Tag, names::Vector{Any}, values::Vector{Any}, depth::Int)
    put(writer, tag, join(String[String(name::Symbol) for name in names], '\0'))
    return put_values(index -> ".$(names[index])", writer, values, depth)
end

function put_abstract_array(writer::Writer, @nospecialize(array::AbstractArray), depth::Int)
    type, shape = invokelatest(layout, array)::Pair{Any, Any}
    if isconcretetype(type) && type <: Element
        array isa Array && return put_array(writer, array, false)
        array isa Transpose{<:Any, <:Matrix} && return put_array(writer, parent(array), true)
        return put_array(writer, dense(array), false)
    end
    put(writer, OBJECT_ARRAY)
    put_shape(writer, shape)
    label = index -> "[$(join(Tuple(CartesianIndices(shape)[index]), ", "))]"
    return put_values(label, writer, flat_elements(array), depth)
end

layout(array::AbstractArray) = Pair{Any, Any}(eltype(array), size(array))
dense(array::AbstractArray{T}) where {T} = copyto!(Array{T}(undef, size(array)), array)
flat_elements(@nospecialize(array)) = vec(elements_of(array)::Array{Any})::Vector{Any}

function put_dictionary(writer::Writer, @nospecialize(dictionary::AbstractDict), depth::Int)
    put(writer, DICTIONARY)
    names = flat_elements(keys(dictionary))
    put_values(_ -> " (a key)", writer, names, depth)
    return put_values(
        index -> "[$(repr(names[index]))]",
        writer,
        flat_elements(values(dictionary)),
        depth,
    )
end

function put_integer(writer::Writer, value::Integer)
    typemin(Int64) <= value <= typemax(Int64) && return put(writer, INTEGER, Int64(value))
    return put(writer, BIG_INTEGER, string(value; base = 16))
end

# By name, since this package depends on the standard library alone.
is_data_frame(@nospecialize(value)) = nameof(supertype(typeof(value))) === :AbstractDataFrame

function encode(writer::Writer, @nospecialize(value), depth::Int = 0)::Nothing
    if value isa Float64
        put(writer, FLOAT, value)
    elseif value isa Int64
        put(writer, INTEGER, value)
    elseif value isa Bool
        put(writer, value ? TRUE : FALSE)
    elseif value === nothing
        put(writer, NOTHING)
    elseif value isa String
        put(writer, STRING, value)
    elseif value isa Symbol
        put(writer, STRING, String(value))
    elseif value isa AbstractArray
        put_abstract_array(writer, value, depth)
    elseif value isa NamedTuple
        put_named(
            writer,
            NAMED_TUPLE,
            fields_of(typeof(value).parameters[1]),
            fields_of(value),
            depth,
        )
    elseif value isa Union{Tuple, Pair}
        put(writer, TUPLE)
        put_values(index -> "[$index]", writer, fields_of(value), depth)
    elseif value isa Enum
        put(writer, STRING, String(enum_name(value)))
    else
        # Kept from inference, so that methods which other packages add invalidate nothing above.
        invokelatest(encode_uncommon, writer, value, depth)
    end
    return nothing
end

# `Symbol(value)` would be compiled for each enum type.
function enum_name(@nospecialize(value))
    names = invokelatest(Base.Enums.namemap, typeof(value))
    names isa Dict{Int32, Symbol} || return invokelatest(Symbol, value)::Symbol
    return names[Core.Intrinsics.bitcast(Int32, value)]
end

function encode_uncommon(writer::Writer, @nospecialize(value), depth::Int)
    if value === missing
        put(writer, MISSING)
    elseif value isa Element
        put(writer, SCALAR)
        put_element_type(writer, typeof(value))
        put(writer, value)
    elseif value isa Union{AbstractString, AbstractChar}
        put(writer, STRING, String(string(value))::String)
    elseif value isa AbstractDict
        put_dictionary(writer, value, depth)
    elseif value isa AbstractSet
        put(writer, SET)
        put_values(_ -> " (a member)", writer, flat_elements(value), depth)
    elseif value isa Integer
        put_integer(writer, value)
    elseif value isa Rational && isfinite(value)
        put(writer, RATIONAL)
        put_integer(writer, numerator(value))
        put_integer(writer, denominator(value))
    elseif value isa Union{AbstractIrrational, Rational}
        put(writer, FLOAT, Float64(value))
    elseif value isa Complex{<:Union{Bool, Base.BitInteger}} && ComplexF64(value) == value
        encode(writer, ComplexF64(value), depth)
    elseif value isa CartesianIndex
        encode(writer, Tuple(value), depth)
    elseif is_data_frame(value)
        names = flat_elements(propertynames(value))
        put_named(writer, TABLE, names, Any[getproperty(value, name) for name in names], depth)
    else
        throw(CannotCross("a value of type $(typeof(value))", ""))
    end
    return nothing
end
