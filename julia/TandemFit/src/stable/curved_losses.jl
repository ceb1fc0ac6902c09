# The squared and logistic losses curve away from a Newton step. The slacks absorb the difference
# after each step, so every iterate stays feasible.

"`g(r)`, `g′(r)` and `g″(r)`."
@inline function loss_terms(loss::Loss, r::Float64)
    is_linear(loss) && return r, 1.0, 0.0
    loss == squared && return r * r, 2r, 2.0
    small = exp(-abs(r))
    large = 1 / (1 + small)
    return max(r, 0.0) + log1p(small), ifelse(r > 0, large, small * large), small * large^2
end

"The part of a rise that the constraint's slack, `room`, takes up. A larger `u` takes the rest."
@inline squeeze(rise, u, room) = room * @fastmath min(rise / (u + room), 0.8)

"""
Evaluate the loss `length` along the step. This leaves the loss's slope and curvature there, and
in `row_factor` how far it rose above its tangent. Returns the cost of those rises to the objective.
"""
function try_step!(work::Workspace, problem::Problem, θ::Float64, length::Float64)
    (; slack, slack_step, residual, row_work, row_factor, slope, curvature) = work
    m, cost = row_count(problem), 0.0
    @lanes for i in 1:m
        value, slope[i], curvature[i] = loss_terms(problem.loss, residual[i] - length * row_work[i])
        u, room = slack[i] + length * slack_step[i], slack[m + i] + length * slack_step[m + i]
        rise = row_factor[i] = max(value - (θ + u - room), 0.0)
        cost += problem.weight[i] * (rise - squeeze(rise, u, room))
    end
    return cost
end

"The longest step, up to `length`, whose curvature costs no more than the step can gain."
function curved_step_length!(
    work::Workspace,
    problem::Problem,
    point,
    length::Float64,
    gap::Float64,
)
    (; step, slack_step) = work
    gain = -problem.k * step[end]
    @lanes for i in 1:row_count(problem)
        gain -= problem.weight[i] * slack_step[i]
    end
    for _ in 1:30
        cost = try_step!(work, problem, point[end] + length * step[end], length)
        cost <= length * (max(gain, 0.0) * 0.75 + gap / 2) && break
        length *= 0.6
    end
    return length
end

"After the step, share each rise between a larger `u` and a smaller slack, by their sizes."
function absorb_rises!(work::Workspace, length::Float64)
    (; slack, residual, row_work, row_factor) = work
    m = Base.length(residual)
    @lanes for i in 1:m
        residual[i] -= length * row_work[i]
        rise, u, room = row_factor[i], slack[i], slack[m + i]
        taken = squeeze(rise, u, room)
        lift = rise - taken
        slack[i] += lift
        slack[2m + i] += lift
        slack[m + i] = room - taken
    end
end

"""
Move a zero `point` to the ridge fit of all rows. Where that fit is exact it is the optimum, which
the interior-point method itself would approach only slowly.
"""
function least_squares!(point::Vector{Float64}, work::Workspace, problem::Problem)
    resize_for!(work, problem)
    (; residual, row_factor, row_work, diagonal, step) = work
    row_factor .= sqrt.(problem.weight)
    fill!(row_work, 0.0)
    diagonal .= problem.penalty.l2 .+ problem.penalty.l1
    work.free[end] = false
    factor_first!(work, problem)
    for _ in 1:3
        multiply_rows!(residual, problem, point)
        residual .= problem.weight .* (problem.target .- residual)
        multiply_columns!(fill!(step, 0.0), problem, residual)
        point .+= solve!(step .-= diagonal .* point, work.triangle)
    end
    return point
end
