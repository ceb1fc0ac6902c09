# Above this eigenvalue of the scaled Hessian, one correction in working precision is enough.
const WELL_CONDITIONED = 1.0e-3
# Up to this many entries of X, doubled precision costs too little to be worth avoiding.
const SMALL_DESIGN = 2^18

"""
    fit_least_squares(model, start, lasso, max_iterations) -> Estimate

Minimise the gaussian model's objective plus `lasso Σ|β|`. One pass forms the normal equations,
`factor` chooses between Cholesky and QR, and further passes correct the solution against the data
(the corrected seminormal equations of Björck, 1987). A negative penalty is allowed.
"""
function fit_least_squares(model::LinearModel, start, lasso::Float64, max_iterations::Int)
    sums = evaluate(model, start, gram)
    is_finite(sums) || return refusal(start, sums)
    data, least = factor(model, start, sums, false)
    if lasso > 0
        H = sums.matrix + model.penalty
        for j in axes(H, 2), i in 1:(j - 1)
            H[j, i] = H[i, j]
        end
        step, status, iterations = lasso_step(H, sums.gradient, lasso, max_iterations)
        point = start + step
        sums.loss = evaluate(model, point, gradient_only).loss
        return Estimate(uncentered(model, point), data, sums, 0.0, status, iterations)
    end
    triangle = data
    if minimum(diag(model.penalty)) < 0
        free = Bool[inverse != 0 for inverse in data.inverse_diagonal]
        triangle, least = cholesky_triangle(sums.matrix + model.penalty, free)[1], 0.0
    elseif is_penalized(model)
        triangle, least = factor(model, start, sums, true)
    end
    point = start - solved(triangle, sums.gradient)
    if least > WELL_CONDITIONED && length(model.y) * length(point) > SMALL_DESIGN
        check = evaluate(model, point, gradient_only)
        step, sums.loss = solved(triangle, check.gradient), check.loss
        decrement = dot(step, check.gradient)
        return Estimate(uncentered(model, point - step), data, sums, decrement, optimal, 1)
    end
    raw = uncentered(model, point)
    return Estimate(raw, data, sums, refine!(raw, model, triangle, sums)...)
end
