"""
    Sample(X, y, weight = ones(length(y)))

Rows of data in the user's units. `X` is a `Matrix` or the transpose of one.
"""
struct Sample
    X::DataMatrix
    y::Vector{Float64}
    weight::Vector{Float64}
end

Sample(X, y) = Sample(X, y, ones(length(y)))

Base.getindex(sample::Sample, rows::Vector{Int}) = Sample(
    copy_rows(sample.X, rows),
    sample.y[rows],
    sample.weight[rows],
)

"Weighted means and standard deviations of the columns. A constant column gives exactly zero."
function column_moments(X::DataMatrix, weight::Vector{Float64}, chunks::Chunks)
    # Sums about a value near the mean do not cancel.
    head = 1:min(16, size(X, 1))
    shift = [X[1, j] + sum(X[i, j] - X[1, j] for i in head) / length(head) for j in axes(X, 2)]
    sums = sum_chunks(rows -> shifted_sums(X, weight, shift, rows), Matrix{Float64}, chunks)
    sums ./= sum(weight)
    offset = sums[:, 1]
    return shift .+ offset, sqrt.(max.(sums[:, 2] .- offset.^2, 0.0))
end

"""
A centre and a positive spread of `values`: their mean and mean absolute deviation, leaving out
gross outliers. Neither depends on the order of the values.
"""
function robust_moments(values::Vector{Float64}, centered::Bool, chunks::Chunks)
    center, spread = trimmed_moments(values, centered ? values[1] : 0.0, Inf, centered, chunks)
    spread > 0 || return center, 1.0
    for _ in 1:8
        inner_center, inner_spread = trimmed_moments(values, center, 8spread, centered, chunks)
        1.0e-12 * abs(inner_center) < inner_spread < spread / 2 || break
        center, spread = inner_center, inner_spread
    end
    return center, spread
end

function trimmed_moments(values, around::Float64, radius::Float64, centered::Bool, chunks::Chunks)
    function mean_inside(f::F) where {F}
        count, total = sum_chunks(NTuple{2, Float64}, chunks) do rows
            inside_count = inside_total = 0.0
            @inbounds @simd for i in rows
                inside = abs(values[i] - around) <= radius
                inside_count += ifelse(inside, 1.0, 0.0)
                inside_total += ifelse(inside, f(values[i]), 0.0)
            end
            inside_count, inside_total
        end
        return total / count
    end
    center = centered ? around + mean_inside(value -> value - around) : 0.0
    return center, mean_inside(value -> abs(value - center))
end

"The weighted mean squared error of a linear rule."
function mean_squared_error(sample::Sample, coef::Vector{Float64}, intercept::Float64)
    squares = squared_residuals(sample, coef, intercept)
    return dot(sample.weight, squares) / sum(sample.weight)
end

function squared_residuals(sample::Sample, coef::Vector{Float64}, intercept::Float64)
    squares = similar(sample.y)
    multiply!(squares, sample.X, coef, 1:length(squares))
    return squares .= (sample.y .- intercept .- squares).^2
end
