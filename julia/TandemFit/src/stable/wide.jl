# With more columns than rows, the normal equations of order p would dominate. Both remedies here
# are exact, and both end in the same interior-point method on about as many columns as rows.

is_wide(problem::Problem) = size(problem.Z, 2) > 32 + 3row_count(problem) ÷ 2

function solve_wide!(solution::Solution, problem::Problem, settings::StableSettings)
    solve! = any(>(0), problem.penalty.l1) ? solve_by_growing! : solve_by_rotating!
    return solve!(solution, problem, settings)
end

"Solve with `Z` in place of the coefficient columns, and return the coefficients found."
function solve_narrow!(solution::Solution, problem::Problem, settings, Z, l1, l2, noise)
    narrow = Problem(
        [Z problem.Z[:, end]],
        problem.target,
        problem.weight,
        problem.k,
        problem.loss,
        Penalty([l1; 0.0; 0.0], [l2; 0.0; 0.0]),
        [fill(true, size(Z, 2)); problem.free[(end - 1):end]],
        [noise; problem.noise[(end - 1):end]],
    )
    order = length(narrow.free)
    part = Solution(zeros(order), solution.dual, solution.share, stalled, Inf, 0, 0.0)
    solve_from_afar!(part, Workspace(order), narrow, settings)
    solution.status, solution.gap = part.status, part.gap
    solution.iterations += part.iterations
    fill!(solution.point, 0.0)
    solution.point[(end - 1):end] = part.point[(end - 1):end]
    return part.point[1:(end - 2)]
end

"A ridge fit lies in the span of the rows, so write `Z = RᵀQᵀ` and fit the `n` columns of `Rᵀ`."
function solve_by_rotating!(solution::Solution, problem::Problem, settings::StableSettings)
    columns = findall(problem.free[1:(end - 2)])
    l2 = problem.penalty.l2[columns]
    least = isempty(l2) ? 0.0 : minimum(l2)
    stretch = least > 0 ? sqrt.(least ./ l2) : ones(length(l2))
    # Householder QR keeps small rows accurate when the large ones come first.
    order = sortperm(stretch; rev = true)
    columns, stretch = columns[order], stretch[order]
    Q, R = qr!(permutedims(problem.Z[:, columns]) .* stretch)
    # Centring takes away one dimension, whose column is then rounding error alone.
    kept = [sum(abs2, row) > 1.0e-26 * sum(abs2, R) || least > 0 for row in eachrow(R)]
    count = sum(kept)
    rotated = zeros(length(columns))
    rotated[findall(kept)] = solve_narrow!(
        solution,
        problem,
        settings,
        permutedims(R[kept, :]),
        zeros(count),
        fill(least, count),
        fill(1.0e-12, count),
    )
    solution.point[columns] = stretch .* (Q * rotated)
    return solution
end

"A lasso fit uses few columns, so solve on a set of them, and add those that the dual violates."
function solve_by_growing!(solution::Solution, problem::Problem, settings::StableSettings)
    (; l1, l2) = problem.penalty
    batch = max(16, row_count(problem) ÷ 2)
    correlation = zeros(length(l1))
    function pressures(dual)
        multiply_columns!(correlation, problem, dual)
        return [
            l1[j] > 0 && problem.free[j] ? abs(correlation[j]) / l1[j] : 0.0
            for j in eachindex(l1)
        ]
    end
    strongest(candidates, pressure, count) = first(sort!(candidates; by = j -> -pressure[j]), count)

    pressure = pressures(isempty(solution.dual) ? problem.target .- 0.5 : solution.dual)
    columns = strongest(findall(>(0), pressure), pressure, 2batch)
    for round in 1:length(l1)
        sort!(columns)
        coef = solve_narrow!(
            solution,
            problem,
            settings,
            problem.Z[:, columns],
            l1[columns],
            l2[columns],
            problem.noise[columns],
        )
        solution.point[columns] = coef
        solution.status == optimal || break
        pressure = pressures(solution.dual)
        violated = setdiff(findall(>(1 + 0.01settings.tolerance), pressure), columns)
        isempty(violated) && break
        # Dropping idle columns keeps the solves small, but only a growing set must come to an end.
        round <= 6 && (columns = columns[pressure[columns] .> 0.9])
        append!(columns, strongest(violated, pressure, max(batch, length(columns) ÷ 2)))
    end
    return solution
end
