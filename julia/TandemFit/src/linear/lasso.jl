"""
    lasso_step(H, gradient, strength, max_iterations) -> step, status, iterations

Minimise `½ dᵀHd + gradientᵀd + strength Σⱼ|dⱼ|`, where the sum leaves out the intercept `d₁`.
Coordinate descent proposes the signs, and Newton steps that keep them finish exactly.
"""
function lasso_step(H::Matrix{Float64}, gradient, strength::Float64, max_iterations::Int)
    order = length(gradient)
    step, bound = zeros(order), [0.0; fill(strength, order - 1)]
    for iteration in 1:max_iterations
        slope = slope_at(H, gradient, step)
        for _ in 1:10, j in 1:order
            H[j, j] > 0 || continue
            pull = H[j, j] * step[j] - slope[j]
            value = abs(pull) > bound[j] ? (pull - copysign(bound[j], pull)) / H[j, j] : 0.0
            value == step[j] || BLAS.axpy!(value - step[j], view(H, :, j), slope)
            step[j] = value
        end
        while !reach_face_optimum!(step, H, gradient, bound) end
        is_stationary(step, H, gradient, bound) && return step, optimal, iteration
    end
    return step, iteration_limit, max_iterations
end

slope_at(H, gradient, step) = BLAS.gemv!('N', 1.0, H, step, 1.0, copy(gradient))

"Take a Newton step on the nonzero entries. False if it stopped where one of them reached zero."
function reach_face_optimum!(step, H, gradient, bound)
    active = Int[j for j in eachindex(step) if step[j] != 0]
    face, slope = H[active, active], slope_at(H, gradient, step)
    move = Float64[-slope[j] - copysign(bound[j], step[j]) for j in active]
    for a in eachindex(active)
        face[a, a] *= 1 + 1.0e-13 # among dependent columns, this sends the step to a boundary
    end
    solve!(move, cholesky_triangle(face)[1])
    share, blocking = 1.0, 0
    for (a, j) in enumerate(active)
        limit = -step[j] / move[a]
        bound[j] > 0 && 0 < limit < share && ((share, blocking) = (limit, j))
    end
    for (a, j) in enumerate(active)
        step[j] = j == blocking ? 0.0 : step[j] + share * move[a]
    end
    return blocking == 0
end

function is_stationary(step, H, gradient, bound)
    slope, size = slope_at(H, gradient, step), 0.0
    for j in eachindex(step)
        H[j, j] > 0 && (size += abs(step[j]) * sqrt(H[j, j]) + abs(gradient[j]) / sqrt(H[j, j]))
    end
    for j in eachindex(step)
        miss = step[j] == 0 ? abs(slope[j]) - bound[j] : abs(slope[j] + copysign(bound[j], step[j]))
        miss <= 1.0e-14 * size * sqrt(max(H[j, j], 0.0)) || return false
    end
    return true
end
