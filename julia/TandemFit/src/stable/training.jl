# Three ways to choose the penalty strength. Each fits a path, scores every fit by its mean squared
# error on validation rows, and keeps the best.

"The rows to train on and the rows to validate on."
struct Fold
    train::Vector{Int}
    validation::Vector{Int}
end

"""
The fit that was kept, at `alphas[choice]`, and the validation `errors`, one row per alpha and one
column per fold. `status` and `gap` are the worst of all the fits on the way, and the times are
their totals.
"""
struct Trained
    fit::Fit
    choice::Int
    errors::Matrix{Float64}
    status::Status
    gap::Float64
    build_seconds::Float64
    solve_seconds::Float64
end

Trained(fit::Fit, choice::Int, errors::Matrix{Float64}, fits::Vector{Fit}) = Trained(
    fit,
    choice,
    errors,
    maximum(f -> f.status, fits),
    maximum(f -> f.gap, fits),
    sum(f -> f.build_seconds, fits),
    sum(f -> f.solve_seconds, fits),
)

# Neighbouring alphas often share an optimum, and then differ only by the solver's tolerance.
const ERROR_TIE = 1.0e-7

"The first alpha whose mean error ties with the least. Alphas come strongest first."
function best_choice(errors::Matrix{Float64})
    means = vec(sum(errors; dims = 2))
    return something(findfirst(<=(minimum(means) * (1 + ERROR_TIE)), means), 1)
end

"""
The mean squared error on the easiest rows, those left when the weight `k` of the hardest is taken
away. Rows that tie at the threshold have the same error, so no tie rule is needed here.
"""
function easiest_error(sample::Sample, fit::Fit, k::Float64)
    squares, weight = squared_residuals(sample, fit.coef, fit.intercept), sample.weight
    easiest = sum(weight) - k
    if all(==(1), weight)
        largest = partialsort!(squares, Int(easiest))
        return largest - sum(square -> max(largest - square, 0.0), squares) / easiest
    end
    total, left = 0.0, easiest
    for i in sortperm(squares)
        taken = min(weight[i], left)
        total, left = total + taken * squares[i], left - taken
    end
    return total / easiest
end

function keep_best(
    score::F,
    sample::Sample,
    alphas,
    settings::StableSettings,
    proof::Bool,
) where {F}
    fits = fit_path(sample, alphas, settings; proof)
    errors = reshape(map(score, fits), :, 1)
    choice = best_choice(errors)
    return Trained(fits[choice], choice, errors, fits)
end

"""
    train_robust(sample, alphas, settings; proof = true) -> Trained

Train the robust way: the `k` hardest rows train, and the easiest rows validate.
"""
function train_robust(sample::Sample, alphas, settings::StableSettings; proof::Bool = true)
    k = hardest_weight(sample.weight, settings.train_fraction)
    return keep_best(fit -> easiest_error(sample, fit, k), sample, alphas, settings, proof)
end

"""
    train_randomized(sample, fold, alphas, settings; proof = true) -> Trained

Train the randomised way: every row of `fold.train` trains, and `fold.validation` validates.
"""
function train_randomized(sample::Sample, fold::Fold, alphas, settings; proof::Bool = true)
    validation = sample[fold.validation]
    everything = revised(settings; train_fraction = 1.0)
    return keep_best(sample[fold.train], alphas, everything, proof) do fit
        mean_squared_error(validation, fit.coef, fit.intercept)
    end
end

"""
    train_kfold(sample, folds, alphas, settings; proof = true) -> Trained

Cross-validate over `folds`, then fit all rows at the best alpha. With `train_fraction = 1` this is
the randomised baseline.
"""
function train_kfold(sample::Sample, folds::Vector{Fold}, alphas, settings; proof::Bool = true)
    return with_blas_threads(1) do
        # The whole sample's first fit starts every fold, so no fold waits for another.
        whole = Path(sample, settings)
        whole.screen === nothing || locate!(whole, Float64(first(alphas)))
        serial = revised(settings; threads = 1)
        threads = settings.solver == jump ? 1 : settings.threads
        paths = map_threaded(Vector{Fit}, length(folds), threads) do f
            path = warm_start!(Path(sample[folds[f].train], serial), whole)
            [fit!(path, Float64(alpha), false) for alpha in alphas]
        end
        errors = Matrix{Float64}(undef, length(alphas), length(folds))
        for (f, fold) in enumerate(folds)
            validation = sample[fold.validation]
            errors[:, f] = [
                mean_squared_error(validation, fit.coef, fit.intercept)
                for fit in paths[f]
            ]
        end
        choice = best_choice(errors)
        fit = fit!(whole, Float64(alphas[choice]), proof)
        Trained(fit, choice, errors, push!(reduce(vcat, paths), fit))
    end
end

"Move the path's pilot near the fit at `alpha`, without solving."
function locate!(path::Path, alpha::Float64)
    pilot, penalty = path.screen.pilot, Penalty(path.design, path.settings, alpha)
    descend!(start!(pilot, path.settings.loss, penalty), penalty, band_target(path.design))
    return path
end
