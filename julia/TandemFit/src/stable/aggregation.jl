# Replacing a group of rows by their mean, with their total weight, can only lower the objective
# (Jensen's inequality), and changes nothing while they all lie on one linear piece of it. The
# multipliers of the mean, spread over its members, are feasible for the full problem. So the gap
# of the full problem can be read off row by row, whatever the grouping was.

const SINGLE = Int32(0) # a row that stands for itself
const INSIDE = Int32(1) # loss below θ: the row drops out
const ABOVE = Int32(2)
const BELOW = Int32(3) # higher numbers are buckets of rows that seem to tie at θ

"Each row's group, and the smaller problem that the groups and single rows make."
mutable struct Aggregation
    const group::Vector{Int32}
    const singles::Vector{Int}
    const position::Vector{Int} # each group's row in the smaller problem; zero if it is empty
    const target::Vector{Float64}
    const weight::Vector{Float64}
    Z::Matrix{Float64}
end

Aggregation(design::Design) = Aggregation(
    Vector{Int32}(undef, row_count(design)),
    Int[],
    Int[],
    Float64[],
    Float64[],
    Matrix{Float64}(undef, 0, column_count(design) + 1),
)

"""
Group the rows by their side of the pilot's threshold. Those within `width` of it stand alone or,
with `buckets > 0`, join others at the same distance: the pilot gives those the same multiplier.
"""
function assign_groups!(aggregation::Aggregation, pilot::Pilot, width::Float64, buckets::Int)
    (; group, singles, position) = aggregation
    (; residual, closeness, mirrored) = pilot
    θ = pilot.point[end]
    foreach_chunk(pilot.design.chunks) do rows
        @inbounds @simd ivdep for i in rows
            side = ifelse(mirrored & (residual[i] < 0), BELOW, ABOVE)
            group[i] = ifelse(kink_distance(pilot, i, θ) < 0, INSIDE, side)
        end
    end
    empty!(singles)
    resize!(position, BELOW + 2buckets)
    @inbounds for i in band_rows(pilot, width)
        if buckets == 0 || closeness[i] < 0.2
            group[i] = SINGLE
            push!(singles, i)
        else
            place = unsafe_trunc(Int, (kink_distance(pilot, i, θ) / width + 1) * buckets / 2)
            group[i] = BELOW + 1 + 2min(place, buckets - 1) + (mirrored & (residual[i] < 0))
        end
    end
    return aggregation
end

function single_out!(aggregation::Aggregation, rows)
    aggregation.group[rows] .= SINGLE
    append!(aggregation.singles, rows)
    return aggregation
end

"Per group, the weighted sums of the centred rows, their signs, their targets and of 1."
function group_sums(X::DataMatrix, design::Design, group::Vector{Int32}, count::Int, rows)
    p = column_count(design)
    sums = zeros(p + 3, count)
    @inbounds for i in rows
        g = group[i]
        g == SINGLE && continue
        weight = design.weight[i]
        sums[p + 3, g] += weight
        g == INSIDE && continue
        signed = weight * row_sign(design, i)
        add_row!(sums, g, X, i, design.center, signed)
        sums[p + 1, g] += signed
        sums[p + 2, g] += weight * design.target[i]
    end
    return sums
end

"The smaller problem: the single rows, then a mean for each group. `INSIDE` is a row of zeros."
function smaller_problem!(aggregation::Aggregation, design::Design, loss::Loss, penalty::Penalty)
    (; group, singles, position, target, weight) = aggregation
    p, m = column_count(design), length(singles)
    sums = sum_chunks(Matrix{Float64}, design.chunks) do rows
        group_sums(design.X, design, group, length(position), rows)
    end
    if size(aggregation.Z, 1) < m + length(position)
        aggregation.Z = Matrix{Float64}(undef, 8cld(3(m + length(position)), 16), p + 1)
    end
    Z = aggregation.Z
    gather!(Z, design, singles, fill!(resize!(weight, m), 1.0))
    weight .= view(design.weight, singles)
    resize!(target, m) .= view(design.target, singles)
    for g in eachindex(position)
        total = sums[p + 3, g]
        position[g] = total > 0 ? (m += 1) : 0
        total > 0 || continue
        for j in 1:p
            Z[m, j] = sums[j, g] * design.factor[j] / total
        end
        Z[m, p + 1] = sums[p + 1, g] / total
        push!(target, sums[p + 2, g] / total)
        push!(weight, total)
    end
    return Problem(Z, target, weight, design, loss, penalty)
end

"""
    spread_duals!(solution, small, aggregation, design, residual, mirrored) -> (excess, gap)

Give every row its multiplier from the smaller problem's solution, and put its part of the full
problem's gap in `solution.share`. Returns `Σ weight * max(0, loss - θ)` and the sum of those parts.
"""
function spread_duals!(solution::Solution, small::Solution, aggregation, design, residual, mirrored)
    (; group, singles, position) = aggregation
    (; dual, share) = solution
    weight, θ = design.weight, small.point[end]
    per_weight(values) = [0.0; [r > 0 ? values[r] / aggregation.weight[r] : 0.0 for r in position]]
    slopes, shares = per_weight(small.dual), per_weight(small.share)
    slopes[INSIDE + 1] = 0.0
    excess, gap = sum_chunks(NTuple{2, Float64}, design.chunks) do rows
        chunk_excess = chunk_gap = 0.0
        @inbounds @fastmath @simd ivdep for i in rows
            r, g = residual[i], group[i] + 1
            over = weight[i] * max(ifelse(mirrored, abs(r), r) - θ, max(-θ, 0.0))
            dual[i] = weight[i] * slopes[g]
            chunk_excess += over
            chunk_gap += share[i] = over - dual[i] * r + weight[i] * shares[g] * θ
        end
        chunk_excess, chunk_gap
    end
    for (r, i) in enumerate(singles)
        dual[i] = small.dual[r]
        gap += small.share[r] * θ - dual[i] * residual[i]
        share[i] = 0.0
    end
    return excess, gap
end
