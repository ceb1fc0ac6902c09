# A table of a few categorical columns and a whole-number target holds few distinct rows. Merging
# the copies into weights is exact, and turns a million rows into a few thousand.

"The distinct rows as a weighted sample. Original row `i` is a copy of `owner[i]`."
struct MergedRows
    sample::Sample
    owner::Vector{Int32}
    portion::Vector{Float64} # each original row's part of its owner's weight
end

"`values * unit`, shared out among the copies of each row."
spread(::Nothing, values::Vector{Float64}, unit::Float64) = values .* unit
spread(merged::MergedRows, values::Vector{Float64}, unit::Float64) = view(values, merged.owner) .*
    merged.portion .*
    unit

"Merge the copies of each row, or return `nothing` if that would not leave at most a third."
function merge_repeated_rows(sample::Sample)
    n = length(sample.y)
    n >= 1024 || return nothing
    return merge_repeated_rows(sample.X, sample.y, sample.weight)
end

function merge_repeated_rows(X::DataMatrix, y::Vector{Float64}, weight::Vector{Float64})
    n = length(y)
    mix = [1 + (hash(j) >> 12) / 2^52 for j in axes(X, 2)]
    function fingerprint(i)
        total = y[i]
        @inbounds @simd for j in eachindex(mix)
            total += mix[j] * X[i, j]
        end
        return reinterpret(UInt64, total)
    end
    # If rows have c copies each, about 8(c - 1) of 4√n random rows repeat an earlier one.
    probes = unique!(sort!([Int(hash(i) % n) + 1 for i in 1:(4isqrt(n))]))
    length(probes) - length(unique!(sort!(map(fingerprint, probes)))) >= 24 || return nothing

    places = Dict{UInt64, Int32}()
    owner, firsts, totals = Vector{Int32}(undef, n), Int[], Float64[]
    @inbounds for i in 1:n
        place = get!(places, fingerprint(i), length(firsts) + 1)
        if place > length(firsts) || !same_row(X, y, i, firsts[place])
            push!(firsts, i)
            push!(totals, 0.0)
            place = Int32(length(firsts))
            3place > n && return nothing
        end
        owner[i] = place
        totals[place] += weight[i]
    end
    return MergedRows(
        Sample(copy_rows(X, firsts), y[firsts], totals),
        owner,
        weight ./ view(totals, owner),
    )
end

@inline function same_row(X::DataMatrix, y::Vector{Float64}, a::Int, b::Int)
    @inbounds same = y[a] == y[b]
    @inbounds @simd for j in axes(X, 2)
        same &= X[a, j] == X[b, j]
    end
    return same
end
