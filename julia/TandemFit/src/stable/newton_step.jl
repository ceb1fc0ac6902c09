# One Newton step on the perturbed optimality conditions. Write s for a slack, z for its
# multiplier, d = z / s, and b for its pull. After the step a multiplier is b - d Δs, and a row's
# three multipliers add up to its weight. That gives Δu row by row, which leaves a system of order
# p + 2 in the point alone.

"""
Eliminate each row. With `D = d₀ + d₁ + d₂`, and `e₁`, `e₂` the changes of `θ - g` and
`θ - mirror * g`, the row adds `(d₀d₁e₁² + d₀d₂e₂² + d₁d₂(e₁ - e₂)²) / D` to the quadratic form.
That is one row of a matrix `A`, `[row_factor * zᵢ, row_work]`, and a remainder on θ's diagonal.
"""
function scale!(work::Workspace, problem::Problem, point::Vector{Float64})
    (; slack, multiplier, inverse_slack, inverse_total, slope, curvature) = work
    (; row_factor, row_work, diagonal) = work
    m, ρ = row_count(problem), mirror(problem.loss)
    @lanes for c in eachindex(slack)
        inverse_slack[c] = 1 / slack[c]
    end
    remainder = 0.0
    @fastmath @lanes for i in 1:m
        d0, d1, d2 = ratios(work, i, m)
        inverse = inverse_total[i] = 1 / (d0 + d1 + d2)
        first, second, both = d0 * d1 * inverse, d0 * d2 * inverse, d1 * d2 * inverse
        bend = multiplier[m + i] * curvature[i] + 1.0e-200
        own = slope[i]^2 * (first + ρ^2 * second + (1 - ρ)^2 * both) + bend
        inverse_root = 1 / sqrt(own)
        row_factor[i] = own * inverse_root
        row_work[i] = slope[i] * (first + ρ * second) * inverse_root
        determinant = (slope[i] * (1 - ρ))^2 * d0 * both + bend * (first + second)
        remainder += determinant * inverse_root^2
    end
    diagonal .= 2 .* problem.penalty.l2
    diagonal[end] = remainder
    @inbounds for (l, j) in enumerate(work.lasso)
        up, down = map(c -> multiplier[c] * inverse_slack[c], lasso_positions(work, l))
        diagonal[j] += 4up * down / (up + down)
    end
end

@inline function ratios(work::Workspace, i::Int, m::Int)
    (; multiplier, inverse_slack) = work
    @inbounds return (
        multiplier[i] * inverse_slack[i],
        multiplier[m + i] * inverse_slack[m + i],
        multiplier[2m + i] * inverse_slack[2m + i],
    )
end

"Fill the block with the rows of `A` from `start` on, and return their number."
function scaled_block!(work::Workspace, problem::Problem, start::Int)
    (; block, row_factor, row_work) = work
    Z, offset = problem.Z, start - 1
    rows = min(size(block, 1), row_count(problem) - offset)
    @inbounds for j in axes(Z, 2)
        @lanes for r in 1:rows
            block[r, j] = row_factor[offset + r] * Z[offset + r, j]
        end
    end
    copyto!(block, size(block, 1) * size(Z, 2) + 1, row_work, start, rows)
    return rows
end

"Factor `AᵀA + diagonal` by Cholesky, and return the smallest relative pivot."
function factor_normal_equations!(work::Workspace, problem::Problem)
    hessian = fill!(work.hessian, 0.0)
    for j in eachindex(work.diagonal)
        hessian[j, j] = work.diagonal[j]
    end
    start = 1
    while start <= row_count(problem)
        rows = scaled_block!(work, problem, start)
        add_gram!(hessian, work.block, rows)
        start += rows
    end
    return factor_cholesky!(work.triangle, hessian, work.free)
end

"""
Factor the same matrix by QR, which does not square the condition of nearly collinear columns.
Adding `damping` of a typical diagonal entry keeps rounding errors from causing long steps along a
flat optimum.
"""
function factor_orthogonally!(work::Workspace, problem::Problem, damping::Float64)
    work.damping[] = damping * dot(work.row_factor, work.row_factor)
    R = fill!(work.triangle.R, 0.0)
    for j in eachindex(work.diagonal)
        R[j, j] = sqrt(work.diagonal[j] + work.damping[])
    end
    start = 1
    while start <= row_count(problem)
        rows = scaled_block!(work, problem, start)
        absorb_rows!(R, work.block, rows)
        start += rows
    end
    return finish_qr!(work.triangle, work.block, work.free, problem.noise)
end

"Solve for the step of the point under the current pulls."
function point_step!(work::Workspace, problem::Problem, point::Vector{Float64})
    (; multiplier, inverse_slack, inverse_total, pull, slope, row_work, step) = work
    (; weight, penalty) = problem
    m, ρ = row_count(problem), mirror(problem.loss)
    trained = 0.0
    @fastmath @lanes for i in 1:m
        _, d1, d2 = ratios(work, i, m)
        drift = (pull[i] + pull[m + i] + pull[2m + i] - weight[i]) * inverse_total[i]
        first, second = pull[m + i] - d1 * drift, pull[2m + i] - d2 * drift
        bend = multiplier[m + i] * work.curvature[i]
        row_work[i] = slope[i] * (first + ρ * second) - bend * work.saved_move[i]
        trained += first + second
    end
    multiply_columns!(step, problem, row_work)
    step[end] = trained - problem.k
    @inbounds for j in eachindex(step)
        step[j] -= 2penalty.l2[j] * (point[j] + work.saved_step[j]) +
            work.damping[] * work.saved_step[j]
    end
    @inbounds for (l, j) in enumerate(work.lasso)
        above, below = lasso_positions(work, l)
        up, down = multiplier[above] * inverse_slack[above],
            multiplier[below] * inverse_slack[below]
        drift = (pull[above] + pull[below] - penalty.l1[j]) / (up + down)
        step[j] -= pull[above] - pull[below] - (up - down) * drift
    end
    return solve!(step, work.triangle)
end

"Recover the slacks' steps from the point's, leaving `Z * step` in `row_work`."
function slack_steps!(work::Workspace, problem::Problem)
    (; multiplier, inverse_slack, inverse_total, pull, slope, row_work, step, slack_step) = work
    weight = problem.weight
    m, ρ, Δθ = row_count(problem), mirror(problem.loss), step[end]
    multiply_rows!(row_work, problem, step)
    # Each Δs is written so that the largest of the row's three d never multiplies a difference.
    @lanes for i in 1:m
        d0, d1, d2 = ratios(work, i, m)
        excess = pull[i] + pull[m + i] + pull[2m + i] - weight[i]
        fall = slope[i] * row_work[i]
        e1, e2, apart = Δθ + fall, Δθ + ρ * fall, (1 - ρ) * fall
        slack_step[i] = (excess - d1 * e1 - d2 * e2) * inverse_total[i]
        slack_step[m + i] = (excess + d0 * e1 + d2 * apart) * inverse_total[i]
        slack_step[2m + i] = (excess + d0 * e2 - d1 * apart) * inverse_total[i]
    end
    @inbounds for (l, j) in enumerate(work.lasso)
        above, below = lasso_positions(work, l)
        up, down = multiplier[above] * inverse_slack[above],
            multiplier[below] * inverse_slack[below]
        excess = pull[above] + pull[below] - problem.penalty.l1[j]
        slack_step[above] = (excess - 2down * step[j]) / (up + down)
        slack_step[below] = (excess + 2up * step[j]) / (up + down)
    end
end

"Compute the steps of the point, the slacks and the multipliers."
function direction!(work::Workspace, problem::Problem, point::Vector{Float64})
    (; multiplier, inverse_slack, pull, slack_step, multiplier_step) = work
    point_step!(work, problem, point)
    slack_steps!(work, problem)
    @fastmath @lanes for c in eachindex(multiplier)
        multiplier_step[c] = pull[c] - multiplier[c] * (1 + slack_step[c] * inverse_slack[c])
    end
end

"""
One round of iterative refinement. Where the optimum is flat the point takes long steps, whose
rounding error the large `d` carry into the multipliers. So solve again, with the new multipliers
as pulls, and add the result.
"""
function refine_direction!(work::Workspace, problem::Problem, point::Vector{Float64})
    work.pull .= work.multiplier .+ work.multiplier_step
    copyto!(work.saved_slack_step, work.slack_step)
    copyto!(work.saved_step, work.step)
    copyto!(work.saved_move, work.row_work)
    direction!(work, problem, point)
    work.slack_step .+= work.saved_slack_step
    work.step .+= work.saved_step
    work.row_work .+= work.saved_move
    fill!(work.saved_step, 0.0)
    fill!(work.saved_move, 0.0)
end

"The longest step lengths that keep the slacks, and the multipliers, positive."
function step_lengths(work::Workspace)
    (; multiplier, inverse_slack, slack_step, multiplier_step) = work
    primal = dual = 1.0e-3
    @fastmath @lanes for c in eachindex(multiplier)
        primal = max(primal, -slack_step[c] * inverse_slack[c])
        dual = max(dual, -multiplier_step[c] / multiplier[c])
    end
    return 1 / primal, 1 / dual
end
