"""
    select_with_jump!(solution, problem, settings, count, bounds) -> lower bound on the objective

Solve `problem` with at most `count` nonzero coefficients. The package extension adds this method.
"""
function select_with_jump! end

"""
    best_subset(sample, alpha, settings, count, bounds) -> (fit, lower_bound)

The best stable fit with at most `count` nonzero coefficients, each within `±bounds[j]`, as a
mixed-integer program. At the time limit it is the best fit found. Needs JuMP.
"""
function best_subset(sample::Sample, alpha::Float64, settings::StableSettings, count::Int, bounds)
    require_jump()
    started = time_ns()
    k = hardest_weight(sample.weight, settings.train_fraction)
    design = Design(sample, settings, k / sum(sample.weight))
    penalty = Penalty(design, settings, alpha)
    problem = Problem(
        dense_rows(design),
        design.target,
        design.weight,
        design,
        settings.loss,
        penalty,
    )
    solution = Solution(length(design.free))
    limits = ifelse.(design.factor .> 0, bounds ./ (design.factor .* design.target_scale), 0.0)
    lower_bound = Base.invokelatest(select_with_jump!, solution, problem, settings, count, limits)
    fit = Fit(solution, design, nothing, settings.loss, false, (time_ns() - started) / 1.0e9)
    return fit, lower_bound * design.weight_scale * loss_unit(design, settings.loss)
end
