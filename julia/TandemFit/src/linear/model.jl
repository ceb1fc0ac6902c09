"""
    minimise  Σᵢ weightᵢ loss(yᵢ, ηᵢ) + ½ pointᵀ penalty point,   ηᵢ = offsetᵢ + zᵢᵀ point

`zᵢ = [intercept; xᵢ - center]`, and a point holds one such stretch of coefficients for each of the
`outputs` scores. An empty `weight` is all ones, and an empty `offset` all zeros. `center` and
`spread` come from a few rows, so they only resemble the columns' means and deviations.
"""
struct LinearModel
    X::DataMatrix
    y::Vector{Float64}
    weight::Vector{Float64}
    offset::Vector{Float64}
    family::Family
    outputs::Int
    intercept::Bool
    center::Vector{Float64}
    spread::Vector{Float64}
    penalty::Matrix{Float64}
    threads::Int
end

"The number of coefficients of one score."
width(model::LinearModel) = length(model.center) + 1

"About `count` of the rows `1:rows`, one from each stretch, in no regular pattern."
function scattered_rows(rows::Int, count::Int)
    stride = max(rows ÷ count, 1)
    return [i * stride - (i * 2654435761 >> 16) % stride for i in 1:(rows ÷ stride)]
end

"A centre and a spread for each column. The centre of a constant column is exact."
function probe_columns(X::DataMatrix, intercept::Bool)
    probe = X[scattered_rows(size(X, 1), max(size(X, 2), 128)), :]::ByColumn
    rows, columns = size(probe)
    center, spread = zeros(columns), zeros(columns)
    for j in 1:columns
        if intercept
            for i in 1:rows
                center[j] += probe[i, j] - probe[1, j]
            end
            center[j] = probe[1, j] + center[j] / rows
        end
        for i in 1:rows
            spread[j] += (probe[i, j] - center[j])^2
        end
        spread[j] = sqrt(spread[j] / rows)
    end
    return center, spread
end

"The penalty's Hessian. Several scores are penalised about their mean over all the classes."
function penalty_matrix(ridge::Vector{Float64}, outputs::Int)
    stretch = length(ridge) + 1
    penalty = zeros(stretch * outputs, stretch * outputs)
    for k in 0:(outputs - 1), l in 0:(outputs - 1), j in eachindex(ridge)
        coupling = outputs == 1 ? 1.0 : (k == l) - 1 / (outputs + 1)
        penalty[k * stretch + j + 1, l * stretch + j + 1] = coupling * ridge[j]
    end
    return penalty
end

is_penalized(model::LinearModel) = model.penalty != zero(model.penalty)

"The point with its intercepts restated for columns that are not centred."
function uncentered(model::LinearModel, point::Vector{Float64})
    raw = copy(point)
    for first in 1:width(model):length(point), j in eachindex(model.center)
        raw[first] -= model.center[j] * point[first + j]
    end
    return raw
end

"""
What a pass over the rows adds up. `matrix` is the upper triangle of the loss's Hessian, or its QR
triangle, or empty. `squares` are the unweighted sums of `z²`, and come with `matrix`. `scale` is
the Newton decrement of a step that moves every score by one natural unit.
"""
mutable struct Sums
    const gradient::Vector{Float64}
    const matrix::Matrix{Float64}
    const squares::Vector{Float64}
    loss::Float64
    pearson::Float64
    scale::Float64
    excess::Float64
    objective::Float64
end

"`point` is for uncentred columns. `triangle` is that of the information, without the penalty."
struct Estimate
    point::Vector{Float64}
    triangle::Triangle
    sums::Sums
    decrement::Float64
    status::Status
    iterations::Int
end

is_finite(sums::Sums) = isfinite(sums.objective + sum(sums.gradient) + sum(sums.squares))

"The answer to data that are not finite. The caller finds the place."
function refusal(point::Vector{Float64}, sums::Sums)
    fill!(sums.squares, NaN)
    return Estimate(point, Triangle(length(point)), sums, NaN, stalled, 0)
end
