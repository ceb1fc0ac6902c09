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
    target, reach, buckets = band_target(design), 1.0, 4length(design.free)
    for _ in 1:6
        narrowed = descend!(pilot, penalty, target)
        μ = 0.1pilot.width
        if pilot.k > design.k
            # too few hardest rows to smooth over: take all that are near the top
            single_out_top!(aggregation, pilot, (reach - 1) * pilot.width)
            reach *= 2
        elseif narrowed
            width = reach * pilot.width * singles_target(design, pilot.count) / max(pilot.count, 1)
            assign_groups!(aggregation, pilot, width, 0)
            reach *= 3
        else
            assign_groups!(aggregation, pilot, 1.5pilot.width, buckets)
            μ *= max(1, pilot.count / buckets)
            buckets *= 2
        end
        2length(aggregation.singles) > row_count(design) && break
        refine!(solution, screen, work, penalty, μ, settings) && break
    end
    return solution
end

"Solve the smaller problem and check every row, singling out the wrong ones while they are few."
function refine!(solution::Solution, screen::Screen, work::Workspace, penalty::Penalty, μ, settings)
    (; pilot, aggregation, small) = screen
    design, residual = pilot.design, pilot.row_work
    for _ in 1:8
        problem = smaller_problem!(aggregation, design, settings.loss, penalty)
        copyto!(small.point, pilot.point)
        small.iterations = 0
        # A smaller problem that takes long is far from the pilot, and would fail the check anyway.
        limit = min(settings.max_iterations, 50)
        interior_point!(small, work, problem, μ, settings.tolerance, limit)
        solution.iterations += small.iterations
        small.status == optimal || return false

        residuals!(residual, design, small.point)
        excess, gap = spread_duals!(solution, small, aggregation, design, residual, pilot.mirrored)
        objective = design.k * small.point[end] + excess + penalty_value(penalty, small.point)
        rounding = eps() * design.k * residual_magnitude(design, small.point)
        allowed = 4allowed_gap(objective, design.k, settings.tolerance) + rounding
        if gap <= allowed
            copyto!(solution.point, small.point)
            solution.status = optimal
            solution.gap = small.gap + max(gap - rounding, 0.0) / max(objective, floatmin())
            return true
        end
        wrong = findall(>(allowed / row_count(design)), solution.share)
        0 < length(wrong) <= 2row_count(problem) || return false
        aggregation.group[wrong] .= SINGLE
        append!(aggregation.singles, wrong)
    end
    return false
end
