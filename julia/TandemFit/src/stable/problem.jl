"The penalty `Σ l1ⱼ|vⱼ| + l2ⱼ vⱼ²` on a point. Its last two entries are zero."
struct Penalty
    l1::Vector{Float64}
    l2::Vector{Float64}
end

"What one unit of the solvers' loss is in the user's units."
loss_unit(design::Design, loss::Loss) = design.target_scale^(loss == squared ? 2 : 1)

function Penalty(design::Design, settings::StableSettings, alpha::Float64)
    strength = alpha / (design.weight_scale * loss_unit(design, settings.loss))
    l1, l2 = zeros(length(design.free)), zeros(length(design.free))
    for (j, factor) in enumerate(design.penalty_factor)
        unit = factor * design.target_scale
        l1[j] = strength * settings.l1_ratio * unit
        l2[j] = strength * (1 - settings.l1_ratio) * unit^2
    end
    return Penalty(l1, l2)
end

is_penalized(penalty::Penalty) = any(>(0), penalty.l1) || any(>(0), penalty.l2)

scaled(penalty::Penalty, factor::Float64) = factor == 1 ?
    penalty :
    Penalty(penalty.l1 .* factor, penalty.l2 .* factor)

function penalty_value(penalty::Penalty, point::Vector{Float64})
    total = 0.0
    @inbounds for (j, value) in enumerate(point)
        total += penalty.l1[j] * abs(value) + penalty.l2[j] * value^2
    end
    return total
end

"""
The problem that the interior-point method and the JuMP model solve, on dense rows:

    minimise  kθ + Σ weightᵢ max(0, loss(targetᵢ - zᵢᵀv) - θ) + penalty(v)

`Z` may have spare rows past `length(target)`.
"""
struct Problem
    Z::Matrix{Float64}
    target::Vector{Float64}
    weight::Vector{Float64}
    k::Float64
    loss::Loss
    penalty::Penalty
    free::Vector{Bool}
    noise::Vector{Float64}
end

row_count(problem::Problem) = length(problem.target)

Problem(Z, target, weight, design::Design, loss::Loss, penalty::Penalty) = Problem(
    Z,
    target,
    weight,
    design.k,
    loss,
    penalty,
    design.free,
    design.noise,
)

function dense_rows(design::Design)
    n = row_count(design)
    Z = Matrix{Float64}(undef, n, column_count(design) + 1)
    return gather!(Z, design, collect(1:n), ones(n))
end

"""
A point with its proof, in the solvers' units. `share[i]` is the part of row `i`'s weight that
trains, and `dual[i]` is that share times the slope of the row's loss.
"""
mutable struct Solution
    const point::Vector{Float64}
    const dual::Vector{Float64}
    const share::Vector{Float64}
    status::Status
    gap::Float64
    iterations::Int
    build_seconds::Float64
end

Solution(order::Int) = Solution(zeros(order), Float64[], Float64[], stalled, Inf, 0, 0.0)
