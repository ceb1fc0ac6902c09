"""
Exact screening for the absolute and hinge losses. A pilot finds the rows near the threshold, the
interior-point method solves for those with the rest aggregated, and a pass over every row then
measures the gap of the full problem. Compare Portnoy and Koenker, "The Gaussian hare and the
Laplacian tortoise", Statistical Science 12(4), 1997.
"""
struct Screen
    pilot::Pilot
    aggregation::Aggregation
    small::Solution
end

Screen(design::Design, loss::Loss) = Screen(
    Pilot(design, loss),
    Aggregation(design),
    Solution(length(design.free)),
)

"Smoothing over `band` rows moves the fit past about this many rows."
singles_target(design::Design, band) = max(
    1.8sqrt(band * length(design.free)),
    3.0length(design.free),
)

worth_screening(design::Design, loss::Loss) = is_linear(loss) &&
    row_count(design) > max(200, 2band_target(design))

"""
Try to solve by screening, from the screen's last fit if it has one. If `solution.status` is not
`optimal` afterwards, the caller must solve on all rows.
"""
function solve_by_screening!(solution::Solution, screen::Screen, work::Workspace, penalty, settings)
    (; pilot, aggregation) = screen
    design = pilot.design
    resize!(solution.dual, row_count(design))
    resize!(solution.share, row_count(design))
    pilot.width == 0 && start!(pilot, settings.loss, penalty)
    pilot.k > design.k && return solve_from_the_top!(solution, screen, work, penalty, settings)
    target, reach = band_target(design), 1.0
    buckets = ceil(Int, singles_target(design, target))
    # Solving for one row in 40 costs about as much as one more step of the pilot.
    enough = max(row_count(design) / 40, 1.2singles_target(design, target))
    for attempt in 1:5
        outcome = descend!(pilot, penalty, target, attempt == 1 ? enough : 0.0)
        outcome == :lost && break
        μ, tolerance = 0.1pilot.width, settings.tolerance
        if outcome == :narrow
            singles = reach * max(rows_in_doubt(pilot), row_count(design) / 200)
            width = pilot.width * singles / max(pilot.count, 1)
            assign_groups!(aggregation, pilot, width, 0)
            reach *= 3
        else
            assign_groups!(aggregation, pilot, 2pilot.width, buckets)
            μ *= max(1, pilot.count / buckets)
            tolerance /= 100 # the means of buckets lie close together, and hold the fit loosely
            buckets *= 3
        end
        2max(length(aggregation.singles), length(aggregation.position)) > row_count(design) && break
        for _ in 1:8
            problem = smaller_problem!(aggregation, design, settings.loss, penalty)
            copyto!(screen.small.point, pilot.point)
            # A solve that takes long is far from the pilot, and would fail the check anyway.
            interior_point!(
                screen.small,
                work,
                problem,
                μ,
                tolerance,
                min(settings.max_iterations, 50),
            )
            wrong = check_rows!(solution, screen, penalty, settings)
            solution.status == optimal && return solution
            0 < length(wrong) <= 2row_count(problem) || break
            single_out!(aggregation, wrong)
        end
    end
    return solution
end

"""
With too few hardest rows to smooth over, the pilot fits a larger `k`. Solve on the rows that it
finds hardest, and keep adding the worst of those that turn out to be missing.
"""
function solve_from_the_top!(solution::Solution, screen::Screen, work::Workspace, penalty, settings)
    (; pilot, aggregation, small) = screen
    design, target = pilot.design, band_target(pilot.design)
    descend!(pilot, penalty, target)
    batch = ceil(Int, min(1.5design.k + singles_target(design, target), row_count(design) / 3))
    hardness = map(r -> pilot.mirrored ? abs(r) : r, pilot.residual)
    resize!(aggregation.position, INSIDE)
    fill!(aggregation.group, INSIDE)
    empty!(aggregation.singles)
    wrong = partialsortperm(hardness, 1:batch; rev = true)
    copyto!(small.point, pilot.point)
    while !isempty(wrong) && 2length(aggregation.singles) < row_count(design)
        single_out!(aggregation, wrong)
        problem = smaller_problem!(aggregation, design, settings.loss, penalty)
        solve_from_afar!(small, work, problem, settings)
        wrong = check_rows!(solution, screen, penalty, settings)
        batch = max(batch, length(aggregation.singles) ÷ 2)
        length(wrong) > batch &&
            (wrong = partialsort!(wrong, 1:batch; by = i -> -solution.share[i]))
    end
    return solution
end

"""
Check the smaller problem's solution on every row. If it holds, it becomes `solution`; otherwise
return the rows that are in the wrong group, with their parts of the gap in `solution.share`.
"""
function check_rows!(solution::Solution, screen::Screen, penalty::Penalty, settings)
    (; pilot, aggregation, small) = screen
    design, residual = pilot.design, pilot.row_work
    solution.iterations += small.iterations
    small.iterations = 0
    small.status == optimal || return Int[]
    residuals!(residual, design, small.point)
    excess, gap = spread_duals!(solution, small, aggregation, design, residual, pilot.mirrored)
    objective = design.k * small.point[end] + excess + penalty_value(penalty, small.point)
    rounding = eps() * design.k * residual_magnitude(design, small.point)
    allowed = 4allowed_gap(objective, design.k, settings.tolerance) + rounding
    gap <= allowed || return rows_where(i -> solution.share[i] * length(residual) > allowed, pilot)
    copyto!(solution.point, small.point)
    solution.status = optimal
    solution.gap = small.gap + max(gap - rounding, 0.0) / max(objective, floatmin())
    return Int[]
end
