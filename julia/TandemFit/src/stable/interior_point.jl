# Below these relative Cholesky pivots, QR takes over. A small first pivot is the data's fault and
# will only get worse; later ones come from an optimum that is flat in some direction.
const FIRST_PIVOT = 1.0e-7
const LATER_PIVOT = 1.0e-11

"""
    interior_point!(solution, work, problem, μ, tolerance, limit) -> solution

Solve `problem` as

    minimise    kθ + Σ weightᵢ uᵢ + Σ l1ⱼ tⱼ + Σ l2ⱼ vⱼ²
    subject to  u ≥ 0,   u + θ ≥ g(r),   u + θ ≥ mirror * g(r),   t ≥ ±v

by Mehrotra's predictor-corrector method, from `solution.point`. `μ` says how far off that start
may be, in units of loss. An iteration costs one weighted Gram matrix of order `p + 2`.

The formulation is from Bertsimas and Paskov, "Stable Regression", JMLR 21(230), 2020.
"""
function interior_point!(
    solution::Solution,
    work::Workspace,
    problem::Problem,
    μ::Float64,
    tolerance::Float64,
    limit::Int,
)
    resize_for!(work, problem)
    resize!(solution.dual, row_count(problem))
    resize!(solution.share, row_count(problem))
    center_start!(work, problem, solution.point, μ)
    iterate!(solution, work, problem, tolerance, limit)
    return solution
end

"Choose slacks and multipliers for `point` whose products are all near `μ`."
function center_start!(work::Workspace, problem::Problem, point::Vector{Float64}, μ::Float64)
    (; slack, multiplier, residual, slope, curvature) = work
    m, ρ, θ = row_count(problem), mirror(problem.loss), point[end]
    # The least slack s solves μ / s + μ / (s + apart) = total, in a form that does not cancel.
    least(total, apart) = (c = μ / total; c + c^2 / (apart / 2 + sqrt(apart^2 / 4 + c^2)))
    multiply_rows!(residual, problem, point)
    residual .= problem.target .- residual
    # A curved loss is positive anyway, and a bound at zero would cut its Newton steps short.
    below = is_linear(problem.loss) ?
        0.0 :
        100maximum(r -> loss_terms(problem.loss, r)[1], residual)
    @lanes for i in 1:m
        g, slope[i], curvature[i] = loss_terms(problem.loss, residual[i])
        second = ρ * g - below
        excess = max(g, second) - θ
        top, extra = max(excess, 0.0), least(problem.weight[i], abs(excess))
        s0, s1, s2 = top + extra, top - (g - θ) + extra, top - (second - θ) + extra
        slack[i], slack[m + i], slack[2m + i] = s0, s1, s2
        z0, z1, z2 = 1 / s0, 1 / s1, 1 / s2
        scale = problem.weight[i] / (z0 + z1 + z2)
        multiplier[i], multiplier[m + i], multiplier[2m + i] = scale * z0, scale * z1, scale * z2
    end
    for (l, j) in enumerate(work.lasso)
        extra = least(problem.penalty.l1[j], 2abs(point[j]))
        for (c, side) in zip(lasso_positions(work, l), (-1, 1))
            slack[c] = (abs(point[j]) + side * point[j]) + extra
            multiplier[c] = μ / slack[c]
        end
    end
end

function iterate!(
    solution::Solution,
    work::Workspace,
    problem::Problem,
    tolerance::Float64,
    limit::Int,
)
    point = solution.point
    orthogonal, conditioning, waited = false, 1.0, 0
    solution.status = iteration_limit
    for iteration in 0:limit
        gap = complementarity(work, 0.0, 0.0)
        objective = primal_objective(work, problem, point)
        goal = allowed_gap(objective, problem.k, tolerance) + least_gap(problem, objective)
        solution.gap = gap / objective
        if gap <= goal
            status = verdict!(solution, work, problem, tolerance, objective, conditioning, waited)
            status === nothing || return solution.status = status
            waited += 1
        end
        iteration == limit && break
        scale!(work, problem, point)
        if iteration == 0
            pivot = factor_first!(work, problem)
            orthogonal, conditioning = pivot < FIRST_PIVOT, sqrt(pivot)
        elseif orthogonal || factor_normal_equations!(work, problem) < LATER_PIVOT
            orthogonal = true
            factor_orthogonally!(work, problem, 1.0e-18min(conditioning, 0.1)^2)
        end
        # Closing the gap further than is asked only makes the equations harder.
        primal, dual = predict_and_correct!(work, problem, point, gap, goal / 50, orthogonal)
        if !(isfinite(sum(work.step)) && primal + dual > 1.0e-10)
            solution.status = stalled
            break
        end
        # Unequal steps are longer, but leave a force that is in proportion to the ridge penalty.
        if gap < 1.0e-6objective && any(>(0), problem.penalty.l2)
            primal = dual = min(primal, dual)
        end
        taken = advance!(work, problem, point, primal, dual, gap)
        # A curved loss allows only short steps once the gap has closed too early, so reopen it.
        if !is_linear(problem.loss) && taken < 0.05 && gap < 0.01objective
            center_start!(work, problem, point, 30gap / 3row_count(problem))
        end
        solution.iterations += 1
    end
    read_duals!(solution, work, problem)
    return solution.status
end

"Factor in whichever way the columns need, and return the smallest relative pivot."
function factor_first!(work::Workspace, problem::Problem)
    pivot = factor_normal_equations!(work, problem)
    pivot < FIRST_PIVOT || return pivot
    pivot = factor_orthogonally!(work, problem, 0.0)
    # Without a penalty, columns that repeat others can stay put, and Cholesky may serve the rest.
    is_penalized(problem.penalty) && return min(pivot, FIRST_PIVOT / 2)
    work.free .= work.triangle.inverse_diagonal .!= 0
    return pivot
end

"Leave the corrected direction in `work`, and return its primal and dual step lengths."
function predict_and_correct!(
    work::Workspace,
    problem::Problem,
    point::Vector{Float64},
    gap,
    least,
    refine,
)
    (; pull, slack_step, multiplier_step, inverse_slack) = work
    fill!(pull, 0.0)
    direction!(work, problem, point)
    primal, dual = min.(step_lengths(work), 1.0)
    progress = max(complementarity(work, primal, dual) / gap, 0.0)
    aim = max(max(progress^3, 1.0e-6) * gap, least) / length(pull)
    # A predictor that is blocked early says little about the curvature of the whole step.
    trust = min(1.0, 4 * min(primal, dual))
    @lanes for c in eachindex(pull)
        pull[c] = (aim - trust * slack_step[c] * multiplier_step[c]) * inverse_slack[c]
    end
    direction!(work, problem, point)
    refine && refine_direction!(work, problem, point)
    primal, dual = step_lengths(work)
    fraction = clamp(1 - progress, 0.999, 0.9999)
    return min(fraction * primal, 1.0), min(fraction * dual, 1.0)
end

"Take as much of the step as is safe, and return how much."
function advance!(work::Workspace, problem::Problem, point::Vector{Float64}, primal, dual, gap)
    (; slack, multiplier, slack_step, multiplier_step) = work
    if !is_linear(problem.loss)
        primal = dual = curved_step_length!(work, problem, point, min(primal, dual), gap)
    end
    @lanes for c in eachindex(slack)
        slack[c] = muladd(primal, slack_step[c], slack[c])
        multiplier[c] = muladd(dual, multiplier_step[c], multiplier[c])
    end
    point .+= primal .* work.step
    is_linear(problem.loss) || absorb_rises!(work, primal)
    return primal
end

"Solve from a point that may be far off: choose its threshold and `μ` from its losses."
function solve_from_afar!(solution::Solution, work::Workspace, problem::Problem, settings)
    (; k, loss, weight, target) = problem
    m = row_count(problem)
    loss == squared && iszero(solution.point) && least_squares!(solution.point, work, problem)
    losses = resize!(work.residual, m)
    multiply_rows!(losses, problem, solution.point)
    @inbounds for i in 1:m
        g = loss_terms(loss, target[i] - losses[i])[1]
        losses[i] = max(g, mirror(loss) * g)
    end
    total = max(sum(i -> weight[i] * (losses[i] > 0), 1:m), k)
    typical = (dot(weight, losses) + penalty_value(problem.penalty, solution.point)) / total
    rank = clamp(round(Int, m * k / total), 1, m)
    solution.point[end] = problem.free[end] ? partialsort!(losses, m + 1 - rank) : 0.0
    μ = (typical > 0 ? typical : 1.0e-30) * clamp(2k / total, 1.0e-3, 0.5)
    return interior_point!(solution, work, problem, μ, settings.tolerance, settings.max_iterations)
end
