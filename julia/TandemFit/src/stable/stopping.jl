# When an interior-point solve is done: its gap is closed, and its multipliers balance, so that the
# gap is a true one.

"""
The absolute gap at which a solve may stop. It is a fraction of the tolerance, so that a check with
other rounding still passes. A gross outlier inflates the objective without making the
coefficients any less sensitive, so the objective counts only up to 100 typical losses a row.
"""
allowed_gap(objective::Float64, k::Float64, tolerance::Float64) = 0.05tolerance *
    min(objective, 100k)

"The least gap that `Float64` can tell from zero."
function least_gap(problem::Problem, objective::Float64)
    problem.loss == squared || return 1.0e-16problem.k
    return 1.0e-30problem.k + 1.0e-16sqrt(abs(objective) * problem.k) + 1.0e-15abs(objective)
end

"The sum of slack times multiplier after steps of the given lengths: the duality gap."
function complementarity(work::Workspace, primal::Float64, dual::Float64)
    (; slack, multiplier, slack_step, multiplier_step) = work
    primal == dual == 0 && return dot(slack, multiplier)
    total = 0.0
    @fastmath @lanes for c in eachindex(slack)
        total += (slack[c] + primal * slack_step[c]) * (multiplier[c] + dual * multiplier_step[c])
    end
    return total
end

function primal_objective(work::Workspace, problem::Problem, point::Vector{Float64})
    total = problem.k * point[end] + penalty_value(problem.penalty, point)
    @lanes for i in 1:row_count(problem)
        total += problem.weight[i] * work.slack[i]
    end
    return total
end

"Copy the rows' multipliers into `solution`, and return the size of their forces on the point."
function read_duals!(solution::Solution, work::Workspace, problem::Problem)
    (; multiplier, slope) = work
    m, ρ, force = row_count(problem), mirror(problem.loss), 0.0
    @lanes for i in 1:m
        first, second = multiplier[m + i], multiplier[2m + i]
        solution.dual[i] = slope[i] * (first + ρ * second)
        solution.share[i] = first + second
        force += abs(slope[i]) * (first + second)
    end
    return force
end

"The largest force left on an entry of the point, beyond rounding. Overwrites `work.step`."
function imbalance!(work::Workspace, solution::Solution, problem::Problem, force::Float64)
    (; k, penalty, free, noise) = problem
    left = work.step
    multiply_columns!(left, problem, solution.dual)
    left .-= 2 .* penalty.l2 .* solution.point
    for (l, j) in enumerate(work.lasso)
        above, below = lasso_positions(work, l)
        left[j] -= work.multiplier[above] - work.multiplier[below]
    end
    left[end] = (sum(solution.share) - k) * force / k
    largest = noisiest = 0.0
    for value in noise
        noisiest = max(noisiest, value)
    end
    for j in eachindex(left)
        # A column that was set aside for repeating others is balanced only to within its noise.
        rounding = force * (work.free[j] ? 4.0e-15 : 10noisiest) + 1.0e-15penalty.l1[j]
        free[j] && (largest = max(largest, abs(left[j]) - rounding))
    end
    return largest
end

"""
How a solve whose gap has been closed for `waited` iterations should end, or `nothing` to go on.

A force left over matters more where the objective is small or the columns are nearly collinear
(`conditioning` is then small), so a few more iterations go into such a solve.
"""
function verdict!(solution, work, problem, tolerance, objective, conditioning, waited::Int)
    force = read_duals!(solution, work, problem)
    if objective <= 2least_gap(problem, objective)
        # An exact fit. No loss is negative, so zero multipliers prove it.
        fill!(solution.dual, 0.0)
        solution.gap = 0.0
        return optimal
    end
    left = imbalance!(work, solution, problem, force)
    left <= 0.01tolerance * conditioning * min(force, objective) && return optimal
    enough = force * (0.01tolerance + least_gap(problem, objective) / objective)
    waited >= 3 && left <= enough && return optimal
    return waited >= 12 ? stalled : nothing
end
