"""
Every loss is a function of a residual `r`, with `η` the linear prediction:

| loss     | `r`        | value           |
|:-------- |:---------- |:--------------- |
| absolute | `y - η`    | `abs(r)`        |
| squared  | `y - η`    | `r²`            |
| hinge    | `1 - y η`  | `max(r, 0)`     |
| logistic | `-y η`     | `log(1 + eʳ)`   |

The solvers write it as `max(g(r), mirror * g(r))` with a smooth `g`.
"""
@enum Loss absolute squared hinge logistic

@enum Status optimal iteration_limit time_limit stalled

"`tuned` screens rows where that pays; `plain` is the interior-point method on all rows."
@enum Solver tuned plain jump

is_linear(loss::Loss) = loss == absolute || loss == hinge
is_classifier(loss::Loss) = loss == hinge || loss == logistic
mirror(loss::Loss) = loss == absolute ? -1.0 : 0.0

"""
    StableSettings(; loss, train_fraction, l1_ratio, ...)

- `train_fraction`: the share of the total weight that counts as hardest.
- `l1_ratio`: the penalty is `l1_ratio * Σ|β| + (1 - l1_ratio) * Σβ²`.
- `standardize`: penalise the coefficients of unit-variance columns.
- `tolerance`: the relative duality gap to reach.
- `seconds`: the time limit of each JuMP solve.
"""
Base.@kwdef struct StableSettings
    loss::Loss = absolute
    train_fraction::Float64 = 0.7
    l1_ratio::Float64 = 1.0
    intercept::Bool = true
    standardize::Bool = true
    tolerance::Float64 = 1.0e-9
    max_iterations::Int = 200
    seconds::Float64 = 600.0
    solver::Solver = tuned
    threads::Int = 1
end

function revised(
    settings::StableSettings;
    train_fraction = settings.train_fraction,
    l1_ratio = settings.l1_ratio,
    threads = settings.threads,
)
    (; loss, intercept, standardize, tolerance, max_iterations, seconds, solver) = settings
    return StableSettings(;
        loss,
        train_fraction,
        l1_ratio,
        intercept,
        standardize,
        tolerance,
        max_iterations,
        seconds,
        solver,
        threads,
    )
end

"`k`, the weight of the hardest rows. Whole weights count rows, so `k` is then whole too."
function hardest_weight(weight::Vector{Float64}, train_fraction::Float64)
    total = fractional = 0.0
    @simd for value in weight
        total += value
        fractional += abs(value - round(value))
    end
    return fractional == 0 ? max(1.0, round(train_fraction * total)) : train_fraction * total
end
