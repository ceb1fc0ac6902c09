const KINDS = (
    :normal,
    :sorted,
    :heavy_tails,
    :uneven,
    :leverage,
    :dummies,
    :ties,
    :patterns,
    :exact,
)

function simulate(kind::Symbol, n::Int, p::Int, seed::Int = 0)
    random = Xoshiro(seed)
    X, coef, noise = randn(random, n, p), randn(random, p), randn(random, n)
    kind == :heavy_tails && (noise ./= randn(random, n))
    kind == :uneven && (noise .*= exp.(1.5X[:, 1]))
    kind == :leverage && (X ./= randn(random, n, p))
    kind == :dummies && (X[:, 1:2] = [(i % (n ÷ 3j) == 0) for i in 1:n, j in 1:2])
    kind == :patterns && (X = Float64.(X[rand(random, 1:30, n), :] .> 0))
    kind == :exact && (noise .*= rand(random, n) .< 0.2)
    y = kind == :ties ? round.(0.02X * coef + 0.7noise) : X * coef + noise
    kind == :patterns && (y = round.(y))
    return kind == :sorted ? Sample(X, y)[sortperm(y)] : Sample(X, y)
end

function objective(sample::Sample, fit, alpha, settings)
    (; X, y) = sample
    η = X * fit.coef .+ fit.intercept
    losses = settings.loss == T.absolute ? abs.(y - η) : max.(1 .- y .* η, 0)
    k = Int(T.hardest_weight(sample.weight, settings.train_fraction))
    scaled = fit.coef .*
        vec(sqrt.(sum(abs2, X .- sum(X; dims = 1) / length(y); dims = 1) / length(y)))
    penalty = settings.l1_ratio * sum(abs, scaled) + (1 - settings.l1_ratio) * sum(abs2, scaled)
    return sum(partialsort(losses, 1:k; rev = true)) + alpha * penalty
end

@testset "known optima" begin
    sample = Sample(reshape([0.0, 1, 1], 3, 1), [1.0, 2, 11])
    fit = only(fit_path(sample, [0.0], StableSettings(; train_fraction = 1.0)))
    @test fit.intercept ≈ 1 && 1 <= fit.coef[1] <= 10
    minimax = only(fit_path(sample, [0.0], StableSettings(; train_fraction = 0.1)))
    @test minimax.intercept + minimax.coef[1] ≈ 6.5

    (; X, y) = sample = simulate(:normal, 100, 3)
    settings = StableSettings(; loss = T.squared, train_fraction = 1.0)
    @test only(fit_path(sample, [0.0], settings)).coef ≈ ([X ones(100)] \ y)[1:3]
end

@testset "screening, warm starts and threads keep the optimum: $kind" for kind in KINDS
    for (seed, n) in enumerate((700, 3000, 9000, 90_000))
        sample, alphas = simulate(kind, n, 10, seed), n > 10_000 ? [3.0] : [100.0, 3.0, 0.0]
        options = (; l1_ratio = (1.0, 0.0, 0.5, 1.0)[seed], train_fraction = (
            0.7,
            1.0,
            0.001,
            0.5,
        )[seed])
        for loss in (T.absolute, T.hinge)
            loss == T.hinge && (sample = Sample(sample.X, ifelse.(sample.y .> 0, 1.0, -1.0)))
            settings = StableSettings(; loss, options...)
            by_row = Sample(transpose(permutedims(sample.X)), sample.y)
            fast = fit_path(by_row, alphas, T.revised(settings; threads = 2))
            for (fit, alpha) in zip(fast, alphas)
                slow = only(fit_path(
                    sample,
                    [alpha],
                    StableSettings(; loss, options..., solver = T.plain),
                ))
                @test fit.status == slow.status == T.optimal
                @test objective(sample, fit, alpha, settings) ≈
                    objective(sample, slow, alpha, settings) rtol = 1.0e-9 atol = 1.0e-10
            end
        end
    end
end

@testset "screening solves on few rows: $kind" for kind in KINDS
    path = T.Path(simulate(kind, 60_000, 8), StableSettings())
    @test T.fit!(path, 1.0, false).status == T.optimal
    rows = path.screen === nothing || path.Z !== nothing ?
        size(path.Z, 1) :
        length(path.screen.aggregation.target)
    @test rows < 3000
end

@testset "the interior-point loop allocates nothing: $loss" for loss in instances(T.Loss)
    sample = simulate(:normal, 1200, 6)
    T.is_classifier(loss) && (sample = Sample(sample.X, sign.(sample.y)))
    settings = StableSettings(; loss, l1_ratio = 0.5, solver = T.plain)
    path = T.Path(sample, settings)
    T.fit!(path, 1.0, false)
    (; design, solution, work, Z) = path
    problem = T.Problem(
        Z,
        design.target,
        design.weight,
        design,
        loss,
        T.Penalty(design, settings, 1.0),
    )
    function allocated(solution, work, problem)
        fill!(solution.point, 0.0)
        solution.iterations = 0
        return @allocated T.interior_point!(solution, work, problem, 0.3, 1.0e-9, 200)
    end
    allocated(solution, work, problem)
    @test allocated(solution, work, problem) == 0
    @test solution.status == T.optimal && solution.iterations > 5
end

@testset "a limit is never reported as optimal" begin
    fit = only(fit_path(simulate(:normal, 2000, 5), [1.0], StableSettings(; max_iterations = 2)))
    @test fit.status == T.iteration_limit
end

@testset "the study's three functions" begin
    sample, alphas, settings = simulate(:normal, 600, 4), [1.0e4, 1.0], StableSettings()
    robust = train_robust(sample, alphas, settings)
    squares = sort((sample.y - sample.X * robust.fit.coef .- robust.fit.intercept).^2)
    @test robust.choice == 2
    @test robust.errors[2] ≈ sum(squares[1:180]) / 180

    randomized = train_randomized(sample, Fold(1:420, 421:600), alphas, settings)
    everything = T.revised(settings; train_fraction = 1.0)
    @test randomized.fit.coef ≈ only(fit_path(sample[collect(1:420)], [1.0], everything)).coef

    splits = [Split([(i + r) % 6 for i in 1:600], [i % 10 < 7 for i in 1:600]) for r in 1:3]
    trials = [Trial(method, 1.0, alphas) for method in instances(T.StudyMethod)]
    errors(threads) = getfield.(
        repeat_study(sample, splits, trials, T.revised(settings; threads)),
        :test_error,
    )
    @test errors(1) == errors(2)
    @test size(errors(1)) == (5, 3) && all(0.6 .< errors(1) .< 1.6)
end
