# Up to this many multiplications, a Hessian is cheap enough to form at every step.
const CHEAP_HESSIAN = 2^21
# From this many coefficients, a Hessian costs much more than all the other steps together.
const DEAR_ORDER = 128
const SUBSAMPLE_ROWS = 2^15

"""
    newton(model, start, tolerance, max_iterations) -> point, sums, decrement, status, iterations

Damped Newton steps, until one would move the scores by less than `tolerance`, as a root mean
square weighted by curvature. Where Hessians are dear, steps use an earlier or estimated one with
BFGS corrections, and the true one is formed when progress slows, and to confirm convergence.
"""
function newton(model::LinearModel, start::Vector{Float64}, tolerance::Float64, max_iterations::Int)
    cheap = length(model.y) * length(start)^2 <= CHEAP_HESSIAN || model.family == gaussian
    point, triangle = cheap ? (start, Triangle(0)) : first_guess(model, start)
    exact, penalized = isempty(triangle.R), is_penalized(model)
    sums = evaluate(model, point, exact ? gram : gradient_only)
    # Rows that the subsample missed can lie far from its fit.
    if point !== start && !(dot(sums.gradient, solved(triangle, sums.gradient)) < sums.scale / 4)
        point, exact, sums = start, true, evaluate(model, start, gram)
    end
    is_finite(sums) || return point, sums, NaN, stalled, 0
    history = NTuple{2, Vector{Float64}}[]
    # Separated classes lose all their curvature.
    least_scale = penalized || model.family == gaussian ? 0.0 : 1.0e-13sums.scale
    previous, was_exact, age, iteration = Inf, false, 0, 0
    while true
        if exact
            triangle, age = factor(model, point, sums, penalized)[1], 0
            empty!(history)
        end
        step = corrected_step(triangle, history, sums.gradient)
        decrement, target = dot(step, sums.gradient), tolerance^2 * sums.scale
        if exact
            at_noise_floor = was_exact && previous / 2 < decrement <= 1.0e-12sums.scale
            if decrement <= target || at_noise_floor
                return point - step, sums, decrement, optimal, iteration + 1
            end
            sums.scale < least_scale && return point, sums, decrement, stalled, iteration
            iteration >= max_iterations && return point, sums, decrement, iteration_limit, iteration
        end
        iteration += 1
        rate = exact ? 10decrement / sums.scale : iteration == 1 ? 1.0 : decrement / previous
        slow = age >= (rate > 0.7 ? 3 + length(point) ÷ 50 : 8 + length(point) ÷ 8)
        # A dear Hessian that comes a step too early costs far more than one a step too late.
        dear = length(point) >= DEAR_ORDER
        nearly_there = decrement * clamp(rate, dear && !exact ? 0.25 : 0.0, 1.0) <= target / 2
        refresh = cheap || slow || nearly_there || iteration >= max_iterations
        # Steps that needed no true Hessian so far are a sign that it is well conditioned.
        single = dear && nearly_there && !exact && age == iteration - 1
        gather = single ? single_gram : refresh ? gram : gradient_only
        trial, after = line_search(model, point, sums, step, gather)
        if after === sums
            exact && return point, sums, decrement, stalled, iteration
            after, refresh = evaluate(model, point, gram), true
        end
        move, change = trial - point, after.gradient - sums.gradient
        dot(move, change) > 0 && push!(history, (move, change))
        point, sums, previous, age = trial, after, decrement, age + 1
        was_exact, exact = exact, refresh
    end
end

"Shorten `step` until the objective falls. If it never does, give back `point` and `sums`."
function line_search(model::LinearModel, point, sums::Sums, step, gather::Gather)
    decrement, share = dot(step, sums.gradient), 1.0
    rounding = 1.0e-11 * (abs(sums.objective) + sums.scale)
    for attempt in 1:40
        trial = BLAS.axpy!(-share, step, copy(point))
        after = evaluate(model, trial, gather)
        falls = after.objective <= sums.objective - 1.0e-4 * share * decrement + rounding
        # A gain elsewhere must not pay for stranding a few rows where their loss is flat.
        if is_finite(after) && after.excess <= 2sums.excess + 10
            (falls || dot(step, after.gradient) >= 0) && return trial, after
        end
        share /= attempt < 4 ? 2 : 8
    end
    return point, sums
end

"The inverse Hessian times `gradient`, by the two-loop recursion of limited-memory BFGS."
function corrected_step(triangle::Triangle, history, gradient::Vector{Float64})
    step, shares = copy(gradient), zeros(length(history))
    for i in length(history):-1:1
        move, change = history[i]
        shares[i] = dot(move, step) / dot(move, change)
        BLAS.axpy!(-shares[i], change, step)
    end
    solve!(step, triangle)
    if !isempty(history)
        move, change = history[end]
        BLAS.scal!(dot(move, change) / dot(change, solved(triangle, change)), step)
    end
    for (i, (move, change)) in enumerate(history)
        BLAS.axpy!(shares[i] - dot(change, step) / dot(move, change), move, step)
    end
    return step
end

"""
A point to start from, and the factor of an estimate of the Hessian there, or an empty one. Many
rows give both from a fit to some of them; many columns are taken to be uncorrelated.
"""
function first_guess(model::LinearModel, start::Vector{Float64})
    rows, order = length(model.y), length(start)
    count = max(min(SUBSAMPLE_ROWS, rows ÷ 8), 100order)
    if rows >= 8count
        part = subsample(model, scattered_rows(rows, count))
        point, sums, _, status, _ = newton(part, start, 1.0e-3, 12)
        H = sums.matrix + part.penalty
        triangle, pivot = cholesky_triangle(H)
        complete = sum(positive_diagonal(H)) == order - !model.intercept * model.outputs
        status == optimal && complete && pivot > 1.0e-5 && return point, triangle
    elseif order >= 32 && minimum(model.spread) > 0
        return start, cholesky_triangle(uncorrelated_hessian(model, start))[1]
    end
    return start, Triangle(0)
end

"The Hessian if the columns were uncorrelated, and all rows had the same curvature."
function uncorrelated_hessian(model::LinearModel, start::Vector{Float64})
    rows, q = length(model.y), width(model)
    few = subsample(model, scattered_rows(rows, 128))
    curvature = evaluate(few, start, gradient_only).scale / model.outputs
    mean, deviation = column_moments(model.X, ones(rows), chunks_for(rows, q, model.threads))
    apart, H = [Float64(model.intercept); mean - model.center], copy(model.penalty)
    for at in 0:q:(length(start) - 1), j in 1:q
        for i in 1:j
            H[at + i, at + j] += curvature * apart[i] * apart[j]
        end
        j > 1 && (H[at + j, at + j] += curvature * deviation[j - 1]^2)
    end
    return H
end

"The model on some of its rows, weighted up to stand for all."
function subsample(model::LinearModel, rows::Vector{Int})
    (; X, y, weight, offset, family, outputs, intercept, center, spread, penalty) = model
    weight = isempty(weight) ? ones(length(rows)) : weight[rows]
    BLAS.scal!(length(y) / length(rows), weight)
    offset = isempty(offset) ? offset : offset[rows]
    data = (copy_rows(X, rows), y[rows], weight, offset)
    return LinearModel(data..., family, outputs, intercept, center, spread, penalty, 1)
end

"Describe `point`. The gamma family's information is not its Hessian, but that of least squares."
function conclude(model::LinearModel, point, sums::Sums, decrement, status::Status, iterations)
    is_finite(sums) || return refusal(point, sums)
    informative, information = model, sums
    if model.family == gamma
        (; X, y, weight, offset, intercept, center, spread, penalty, threads) = model
        columns = (intercept, center, spread, penalty)
        informative = LinearModel(X, y, weight, offset, gaussian, 1, columns..., threads)
        information = evaluate(informative, point, gram)
    end
    triangle = factor(informative, point, information, false)[1]
    return Estimate(uncentered(model, point), triangle, sums, decrement, status, iterations)
end
