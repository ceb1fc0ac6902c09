"`solve_with_jump(model, start, lasso, max_iterations) -> point, status, iterations`"
function solve_with_jump end

@enum Route least_squares likelihood jump

"""
What Python calls. `ridge` is the penalty's second derivative for each column, and `intercepts`
start the scores. The result is `(point, center, squares, R, figures)`.
"""
function call_fit_linear(X, y, weight, offset, ridge, intercepts, options)
    route, family, intercept, lasso, tolerance, max_iterations, threads = options
    outputs, (center, spread) = length(intercepts), probe_columns(X, intercept)
    columns = (intercept, center, spread, penalty_matrix(ridge, outputs))
    model = LinearModel(X, y, weight, offset, Family(family), outputs, columns..., threads)
    return fit_plainly(model, intercepts, Route(route), lasso, tolerance, max_iterations)
end

@noinline function fit_plainly(model, intercepts, route, lasso, tolerance, max_iterations)
    start = zeros(width(model) * model.outputs)
    start[1:width(model):end] = intercepts
    (; point, triangle, sums, decrement, status, iterations) = with_blas_threads(1) do
        route == least_squares && return fit_least_squares(model, start, lasso, max_iterations)
        route == jump && return fit_with_jump(model, start, lasso, max_iterations)
        conclude(model, newton(model, start, tolerance, max_iterations)...)
    end
    figures = Float64[sums.loss, sums.pearson, sums.scale, decrement, Int(status), iterations]
    return (point, model.center, sums.squares, triangle.R, figures)
end

function fit_with_jump(model::LinearModel, start, lasso::Float64, max_iterations::Int)
    found = Base.invokelatest(solve_with_jump, model, start, lasso, max_iterations)
    point, status, iterations = found::Tuple{Vector{Float64}, Status, Int}
    sums = evaluate(model, point, gram)
    step = solved(factor(model, point, sums, minimum(diag(model.penalty)) >= 0)[1], sums.gradient)
    return conclude(
        model,
        point,
        sums,
        lasso > 0 ? 0.0 : dot(step, sums.gradient),
        status,
        iterations,
    )
end

"Call the entry point as Python does, so that the first fit of a process compiles nothing."
function run_workload()
    X = [sin(i * j + j) for i in 1:20_000, j in 1:12]
    y, none = [Float64(cos(1.7i) > 0) for i in axes(X, 1)], Float64[]
    for matrix in (X, transpose(permutedims(X))), route in 0:1
        options = (route, route, true, 0.0, 1.0e-7, 100, 2)
        Base.invokelatest(call_fit_linear, matrix, y, none, none, zeros(12), [0.0], options)
    end
end
