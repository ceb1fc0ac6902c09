# Least squares and the generalised linear models as conic programs.

"""
    minimise  Σ wᵢ loss(yᵢ, ηᵢ) + ½ βᵀ penalty β + lasso Σ|βⱼ|,   η = offset + Zβ

Clarabel's tolerances are absolute, so the variables are `u`, with `β = start + basis * u`, in which
the Hessian at the start is the identity.
"""
function Linear.solve_with_jump(problem::Linear.LinearModel, start, lasso, max_iterations)
    (; y, family, outputs, penalty) = problem
    n, q = length(y), Linear.width(problem)
    weight = isempty(problem.weight) ? ones(n) : problem.weight
    offset = isempty(problem.offset) ? zeros(n) : problem.offset
    Z = [fill(Float64(problem.intercept), n) problem.X .- problem.center']
    sums = Linear.evaluate(problem, start, Linear.gram)
    scale = sums.scale > 0 ? sums.scale : 1.0
    basis = sqrt(scale) * whitening(problem, start, sums, lasso)

    accuracy = ("tol_gap_abs" => 1.0e-13, "tol_gap_rel" => 1.0e-13, "tol_feas" => 1.0e-12)
    model = Model(optimizer_with_attributes(Clarabel.Optimizer, accuracy...))
    set_attribute(model, "max_iter", max_iterations)
    set_silent(model)
    set_time_limit_sec(model, 600.0)
    @variable(model, u[axes(basis, 2)])
    β = start + basis * collect(u)
    stretches = [((k - 1) * q + 1):(k * q) for k in 1:outputs]
    η = stack(offset + Z * start[j] + (Z * basis[j, :]) * collect(u) for j in stretches)
    cost = weight' * row_losses!(model, Val(family), y, η, sqrt(scale / sum(weight)))
    iszero(penalty) || (cost += collect(u)' * (basis' * penalty * basis / 2) * collect(u))
    if lasso > 0
        unit = maximum(abs, basis; dims = 2)
        used = [j for j in 2:q if unit[j] > 0]
        @variable(model, t[used])
        @constraint(model, [j in used], t[j] >= β[j] / unit[j])
        @constraint(model, [j in used], t[j] >= -β[j] / unit[j])
        cost += lasso * sum(unit[j] * t[j] for j in used; init = 0.0)
    end
    @objective(model, Min, cost / scale)
    # Short steps keep to the central path, off which exponential cones lose half of the digits.
    # Clarabel still stalls now and then, and another step length gets past that.
    found = zeros(size(basis, 2))
    for fraction in (0.7, 0.5, 0.8, 0.4, 0.6)
        set_attribute(model, "max_step_fraction", fraction)
        optimize!(model)
        has_values(model) && (found = value.(collect(u)))
        (family == Linear.gaussian || termination_status(model) != ALMOST_OPTIMAL) && break
        gradient = Linear.evaluate(problem, start + basis * found, Linear.gradient_only).gradient
        all(slope -> abs(slope) <= 1.0e-8scale, basis' * gradient) && break
    end
    lasso > 0 && (found[abs.(found) .< 1.0e-10] .= 0.0)
    return start + basis * found, solver_status(model), Int(barrier_iterations(model))
end

"Directions of unit curvature. The lasso keeps to the axes, where its zeros are."
function whitening(problem, start, sums, lasso)
    order = length(start)
    if lasso > 0
        H = sums.matrix
        used = [j for j in 1:order if H[j, j] > 0]
        return [i == j ? 1 / sqrt(H[j, j]) : 0.0 for i in 1:order, j in used]
    end
    convex = all(j -> problem.penalty[j, j] >= 0, 1:order)
    triangle = Linear.factor(problem, start, sums, convex)[1]
    kept = findall(!=(0), triangle.inverse_diagonal)
    basis = zeros(order, length(kept))
    basis[kept, :] = inv(triangle.R[kept, kept])
    return basis
end

# Each method gives an expression for every row's loss. `unit` is the size of a typical residual.

function row_losses!(model, ::Val{Linear.gaussian}, y, η, unit)
    residual = @variable(model, [eachindex(y)])
    @constraint(model, [i in eachindex(y)], residual[i] == (y[i] - η[i]) / unit)
    return [unit^2 / 2 * residual[i]^2 for i in eachindex(y)]
end

function row_losses!(model, ::Val{Linear.binomial}, y, η, _)
    return [log_partition!(model, η[i, :]) - y[i] * η[i] for i in eachindex(y)]
end

function row_losses!(model, ::Val{Linear.multinomial}, y, η, _)
    observed(i) = y[i] == 0 ? 0.0 : η[i, Int(y[i])]
    return [log_partition!(model, η[i, :]) - observed(i) for i in eachindex(y)]
end

function row_losses!(model, ::Val{Linear.poisson}, y, η, unit)
    return [unit^2 * exponential!(model, η[i] - 2log(unit)) - y[i] * η[i] for i in eachindex(y)]
end

function row_losses!(model, ::Val{Linear.gamma}, y, η, _)
    return [exponential!(model, log(y[i]) - η[i]) + η[i] for i in eachindex(y)]
end

"A variable that is at least `exp(x)`."
function exponential!(model, x)
    ceiling = @variable(model)
    @constraint(model, [x, 1, ceiling] in MOI.ExponentialCone())
    return ceiling
end

"A variable that is at least `log(1 + Σ exp(scores))`."
function log_partition!(model, scores)
    ceiling = @variable(model)
    @constraint(model, sum(exponential!(model, score - ceiling) for score in [0.0; scores]) <= 1)
    return ceiling
end
