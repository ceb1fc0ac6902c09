"""
One fit in the user's units. `dual` and `share` are its proof (see `Solution`): `share` is kept for
the squared and logistic losses alone, and both are empty unless the proof was asked for.
"""
struct Fit
    coef::Vector{Float64}
    intercept::Float64
    dual::Vector{Float64}
    share::Vector{Float64}
    status::Status
    gap::Float64
    iterations::Int
    build_seconds::Float64
    solve_seconds::Float64
end

function Fit(solution::Solution, design::Design, merged, loss::Loss, proof::Bool, seconds::Float64)
    coef, intercept = raw_rule(design, solution.point)
    scale = design.target_scale
    dual_unit = design.weight_scale * loss_unit(design, loss) / scale
    return Fit(
        coef .*= scale,
        intercept * scale + design.target_center,
        proof ? spread(merged, solution.dual, dual_unit) : Float64[],
        proof && !is_linear(loss) ? spread(merged, solution.share, design.weight_scale) : Float64[],
        solution.status,
        solution.gap,
        solution.iterations,
        solution.build_seconds,
        seconds - solution.build_seconds,
    )
end

"""
    solve_with_jump!(solution, problem, settings)

Solve `problem` as a JuMP model. The package extension adds this method.
"""
function solve_with_jump! end

function require_jump()
    isempty(methods(solve_with_jump!)) && error("run `using JuMP, HiGHS, Clarabel` first")
    return nothing
end

"What a sequence of fits to one sample shares: its design, its buffers and its last solution."
mutable struct Path
    const design::Design
    const merged::Union{Nothing, MergedRows}
    const settings::StableSettings
    const solution::Solution
    const screen::Union{Nothing, Screen}
    work::Union{Nothing, Workspace}
    Z::Union{Nothing, Matrix{Float64}}
end

function Path(sample::Sample, settings::StableSettings)
    k = hardest_weight(sample.weight, settings.train_fraction)
    merged = settings.solver == tuned ? merge_repeated_rows(sample) : nothing
    design = Design(merged === nothing ? sample : merged.sample, settings, k / sum(sample.weight))
    screened = settings.solver == tuned && worth_screening(design, settings.loss)
    screen = screened ? Screen(design, settings.loss) : nothing
    return Path(design, merged, settings, Solution(length(design.free)), screen, nothing, nothing)
end

workspace!(path::Path) = @something path.work (path.work = Workspace(length(path.design.free)))

"Start the next fit from the last one of `other`, a path on similar rows."
function warm_start!(path::Path, other::Path)
    (path.screen === nothing || other.screen === nothing) && return path
    (; design, screen) = path
    source, pilot = other.screen.pilot, screen.pilot
    ratio = other.design.target_scale / design.target_scale
    coef, intercept = raw_rule(other.design, source.point)
    shift = (other.design.target_center - design.target_center) / design.target_scale
    point = [coef ./ design.factor; intercept + dot(coef, design.center); source.point[end]] .*
        ratio
    point[end - 1] += shift
    pilot.point .= ifelse.(design.free, point, 0.0)
    pilot.width = source.width * ratio
    residuals!(pilot.residual, design, pilot.point)
    return path
end

"Fit at penalty strength `alpha`, starting from the path's last fit."
function fit!(path::Path, alpha::Float64, proof::Bool)
    (; design, settings, solution, screen) = path
    started = time_ns()
    penalty = Penalty(design, settings, alpha)
    solution.status, solution.iterations = stalled, 0
    screen === nothing || solve_by_screening!(solution, screen, workspace!(path), penalty, settings)
    if solution.status != optimal
        Z = @something path.Z (path.Z = dense_rows(design))
        problem = Problem(Z, design.target, design.weight, design, settings.loss, penalty)
        if settings.solver == jump
            require_jump()
            Base.invokelatest(solve_with_jump!, solution, problem, settings)
        elseif settings.solver == tuned && is_wide(problem)
            solve_wide!(solution, problem, settings)
        else
            solve_from_afar!(solution, workspace!(path), problem, settings)
        end
    end
    return Fit(solution, design, path.merged, settings.loss, proof, (time_ns() - started) / 1.0e9)
end

"""
    fit_path(sample, alphas, settings = StableSettings(); proof = true) -> Vector{Fit}

Stable regression or classification: for each `alpha`, minimise

    (the sum of the k largest losses) + alpha * penalty(coef)

Each fit starts from the one before, so `alphas` should be sorted.
"""
function fit_path(sample::Sample, alphas, settings = StableSettings(); proof::Bool = true)
    return with_blas_threads(1) do
        path = Path(sample, settings)
        [fit!(path, Float64(alpha), proof) for alpha in alphas]
    end
end
