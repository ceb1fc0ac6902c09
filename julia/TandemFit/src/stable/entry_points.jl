# What Python calls. Arguments and results are arrays, numbers and tuples of them; row indices and
# enum values count from 0. `options` holds the fields of `StableSettings` in order.

function StableSettings(options::Tuple)
    loss, train_fraction, l1_ratio, intercept, standardize = options
    tolerance, max_iterations, seconds, solver, threads = options[6:end]
    return StableSettings(
        Loss(loss),
        train_fraction,
        l1_ratio,
        intercept,
        standardize,
        tolerance,
        max_iterations,
        seconds,
        Solver(solver),
        min(threads, Threads.nthreads()),
    )
end

Sample(X, y, ::Nothing) = Sample(X, y)

"A fit as `(coef, dual, share, figures)`, with its scalars in one array to cross as one value."
function as_plain(fit::Fit)
    figures = Float64[
        fit.intercept,
        Int(fit.status),
        fit.gap,
        fit.iterations,
        fit.build_seconds,
        fit.solve_seconds,
    ]
    return (fit.coef, fit.dual, fit.share, figures)
end

function as_plain(trained::Trained)
    figures = Float64[
        trained.choice - 1,
        Int(trained.status),
        trained.gap,
        trained.build_seconds,
        trained.solve_seconds,
    ]
    return (as_plain(trained.fit), trained.errors, figures)
end

as_plain(score::Score) = (as_plain(score.trained), score.test_error, score.seconds)

as_fold(fold) = Fold(fold[1]::Vector{Int} .+ 1, fold[2]::Vector{Int} .+ 1)

function call_fit_path(X, y, weight, alphas, options)
    fits = fit_path(Sample(X, y, weight), alphas, StableSettings(options))
    return Any[as_plain(fit) for fit in fits]
end

function call_train_robust(X, y, weight, alphas, options)
    return as_plain(train_robust(Sample(X, y, weight), alphas, StableSettings(options)))
end

function call_train_randomized(X, y, weight, alphas, options, fold)
    sample = Sample(X, y, weight)
    return as_plain(train_randomized(sample, as_fold(fold), alphas, StableSettings(options)))
end

function call_train_kfold(X, y, weight, alphas, options, folds)
    folds = Fold[as_fold(fold) for fold in folds]
    return as_plain(train_kfold(Sample(X, y, weight), folds, alphas, StableSettings(options)))
end

function call_repeat_study(X, y, weight, splits, options, trials)
    scores = repeat_study(
        Sample(X, y, weight),
        Split[Split(split[1]::Vector{Int8}, split[2]::Vector{Bool}) for split in splits],
        Trial[Trial(StudyMethod(trial[1]), trial[2], trial[3]) for trial in trials],
        StableSettings(options),
    )
    return Any[as_plain(score) for score in vec(scores)]
end

function call_best_subset(X, y, weight, alpha, options, count, bounds)
    fit, lower_bound = best_subset(
        Sample(X, y, weight),
        alpha,
        StableSettings(options),
        count,
        bounds,
    )
    return (as_plain(fit), lower_bound)
end
