"""
Everything that the interior-point method writes to, so that its loop allocates nothing.

With `m` rows, the vectors from `slack` to `pull` hold one entry per constraint, in five blocks:

| entries | constraint              |
|:------- |:----------------------- |
| `m`     | `u ≥ 0`                 |
| `m`     | `u + θ ≥ g(r)`          |
| `m`     | `u + θ ≥ mirror * g(r)` |
| `lasso` | `t ≥ v`                 |
| `lasso` | `t ≥ -v`                |
"""
struct Workspace
    slack::Vector{Float64}
    multiplier::Vector{Float64}
    slack_step::Vector{Float64}
    multiplier_step::Vector{Float64}
    inverse_slack::Vector{Float64}
    saved_slack_step::Vector{Float64}
    pull::Vector{Float64} # the product that a step aims for, over the slack

    residual::Vector{Float64}
    slope::Vector{Float64}         # g′(r)
    curvature::Vector{Float64}     # g″(r)
    inverse_total::Vector{Float64} # one over the row's sum of multiplier / slack
    row_factor::Vector{Float64}
    row_work::Vector{Float64}
    saved_move::Vector{Float64} # Z * saved_step

    lasso::Vector{Int}
    free::Vector{Bool}
    step::Vector{Float64}
    saved_step::Vector{Float64}
    diagonal::Vector{Float64}
    damping::Base.RefValue{Float64}
    block::Matrix{Float64} # rows are scaled a block at a time, which needs no second copy of `Z`
    hessian::Matrix{Float64}
    triangle::Triangle
end

function Workspace(order::Int)
    return Workspace(
        ntuple(_ -> Float64[], Val(14))...,
        Int[],
        fill(true, order),
        zeros(order),
        zeros(order),
        zeros(order),
        Ref(0.0),
        row_block(order),
        zeros(order, order),
        Triangle(order),
    )
end

function resize_for!(work::Workspace, problem::Problem)
    copyto!(work.free, problem.free)
    empty!(work.lasso)
    for j in eachindex(work.free)
        work.free[j] && problem.penalty.l1[j] > 0 && push!(work.lasso, j)
    end
    m = row_count(problem)
    (; slack, multiplier, slack_step, multiplier_step, inverse_slack, pull) = work
    for vector in (slack, multiplier, slack_step, multiplier_step, inverse_slack, pull)
        resize!(vector, 3m + 2length(work.lasso))
    end
    resize!(work.saved_slack_step, length(slack))
    (; residual, slope, curvature, inverse_total, row_factor, row_work, saved_move) = work
    for vector in (residual, slope, curvature, inverse_total, row_factor, row_work, saved_move)
        resize!(vector, m)
    end
    fill!(saved_move, 0.0)
    return work
end

"The positions of the two constraints of the `l`-th lasso coefficient."
@inline lasso_positions(work::Workspace, l::Int) = (
    3length(work.residual) + l,
    3length(work.residual) + length(work.lasso) + l,
)

"`out = Z * v`, where `v` is a point without its threshold."
multiply_rows!(out, problem::Problem, point) = multiply!(
    out,
    problem.Z,
    view(point, 1:(length(point) - 1)),
    1:row_count(problem),
)

"`out = Zᵀ * values`, leaving the threshold's entry alone."
multiply_columns!(out, problem::Problem, values) = multiply_transposed!(
    view(out, 1:(length(out) - 1)),
    problem.Z,
    values,
    1:row_count(problem),
)
