"""
The model that a pilot's Newton step minimises over `x`, from the point `v`:

    gradientᵀ(x - v) + (x - v)ᵀ hessian (x - v) / 2 + Σ l1ⱼ|xⱼ|,   with θ = x[end] ≥ 0
"""
struct QuadraticModel
    gradient::Vector{Float64}
    hessian::Matrix{Float64}
    slope::Vector{Float64} # the gradient at x
    x::Vector{Float64}
    step::Vector{Float64}
    moving::Vector{Bool}
    triangle::Triangle
end

QuadraticModel(order::Int) = QuadraticModel(
    zeros(order),
    zeros(order, order),
    zeros(order),
    zeros(order),
    zeros(order),
    fill(true, order),
    Triangle(order),
)

"""
Lower the model, nearly to its minimum, and return `x`. Sweeps over the coordinates find which are
zero, and a linear solve then moves the others together.
"""
function minimize!(model::QuadraticModel, point::Vector{Float64}, l1, free::Vector{Bool})
    (; hessian, slope, x) = model
    @inbounds for j in eachindex(x), i in 1:(j - 1)
        hessian[j, i] = hessian[i, j]
    end
    copyto!(x, point)
    copyto!(slope, model.gradient)
    outcome = :crossed
    for _ in 1:12
        if outcome != :blocked
            changed = sweep!(model, l1, free) | sweep!(model, l1, free)
            outcome == :reached && !changed && break
        end
        outcome = move_together!(model, l1, free)
    end
    return x
end

"""
Minimise along the Newton step of the nonzero coordinates. The result is `:blocked` if one of them
stopped at zero, `:crossed` if some changed sign, and `:reached` if the step ran its length.
"""
function move_together!(model::QuadraticModel, l1, free::Vector{Bool})
    (; hessian, slope, x, step, moving, triangle) = model
    last = length(x)
    has_kink(j) = l1[j] > 0 || j == last
    downhill(j) = -slope[j] - l1[j] * sign(x[j])
    @inbounds for j in 1:last
        moving[j] = free[j] && (x[j] != 0 || !has_kink(j))
        step[j] = downhill(j)
    end
    factor_cholesky!(triangle, hessian, moving)
    solve!(step, triangle)
    curvature = sum(j -> step[j] * downhill(j), 1:last)
    # Each kink that the step crosses raises the slope, which brings the minimum `reach` nearer.
    reach, passed, blocking = 1.0, 0.0, 0
    while blocking == 0
        nearest, kink = reach, 0
        @inbounds for j in 1:last
            at = -x[j] / step[j]
            has_kink(j) && passed < at < nearest && ((nearest, kink) = (at, j))
        end
        kink == 0 && break
        passed = nearest
        reach -= kink == last ? Inf : 2l1[kink] * abs(step[kink]) / curvature
        reach > passed || ((reach, blocking) = (passed, kink))
    end
    for j in 1:last
        move!(model, j, j == blocking ? 0.0 : x[j] + reach * step[j])
    end
    return blocking > 0 ? :blocked : passed > 0 ? :crossed : :reached
end

"Minimise along each coordinate in turn, and return whether any became or ceased to be zero."
function sweep!(model::QuadraticModel, l1, free::Vector{Bool})
    (; hessian, slope, x) = model
    changed = false
    @inbounds for j in eachindex(x)
        free[j] || continue
        aim = hessian[j, j] * x[j] - slope[j]
        value = j == length(x) ? max(aim, 0.0) : copysign(max(abs(aim) - l1[j], 0.0), aim)
        changed |= (value == 0) != (x[j] == 0)
        move!(model, j, value / hessian[j, j])
    end
    return changed
end

@inline function move!(model::QuadraticModel, j::Int, value::Float64)
    (; hessian, slope, x) = model
    change = value - x[j]
    x[j] = value
    change == 0 && return
    @lanes for i in eachindex(x)
        slope[i] = muladd(hessian[i, j], change, slope[i])
    end
end
