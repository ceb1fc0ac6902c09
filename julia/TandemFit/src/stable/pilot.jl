"""
A cheap approximate fit, which tells screening where to look.

It rounds off each row's kink at `loss = θ` over a band of half-width `width / closeness[i]`, and
takes Newton steps while the band narrows. Only rows in the band have curvature, so a step costs
two passes over `X` and a small Gram matrix. A row far from the centre of the data moves more when
the fit does, so its band is wider.
"""
mutable struct Pilot
    const design::Design
    const mirrored::Bool
    const k::Float64
    const point::Vector{Float64}
    const residual::Vector{Float64}
    const closeness::Vector{Float64} # a typical row's norm over this row's
    const row_work::Vector{Float64}
    const found::Vector{Int}
    const model::QuadraticModel
    const block::Matrix{Float64}
    const multiplier::Vector{Float64}
    width::Float64 # zero until the first fit
    damping::Float64
    movement::Float64 # of a row in the band under the last step, in widths
    count::Int        # rows in the band
    steps::Int
end

function Pilot(design::Design, loss::Loss)
    n, order = row_count(design), length(design.free)
    closeness, block = Vector{Float64}(undef, n), row_block(order)
    foreach_chunk(design.chunks) do rows
        squared_norms!(closeness, design.X, design.center, design.factor, rows)
        @inbounds @simd ivdep for i in rows
            closeness[i] = sqrt(order / (closeness[i] + 2))
        end
    end
    return Pilot(
        design,
        loss == absolute,
        max(design.k, min(band_target(design), n / 4)),
        zeros(order),
        similar(closeness),
        closeness,
        similar(closeness),
        Vector{Int}(undef, n),
        QuadraticModel(order),
        block,
        zeros(size(block, 1)),
        0.0,
        LEAST_DAMPING,
        Inf,
        n,
        0,
    )
end

"How many rows the last band should hold: enough for a good Hessian, and few enough to be sharp."
band_target(design::Design) = (
    order = length(design.free);
    max(1.4sqrt(row_count(design) * order), 6.0order)
)

# Without a penalty the optimum is often not unique. Bands up to this size then enter the Hessian
# whole, so that which optimum is found does not depend on the order of the rows.
const WHOLE_BAND = 4096.0
const SUBSAMPLE_SHARE = 16
const LEAST_DAMPING = 1.0e-9

"""
How many rows may lie on the wrong side of the pilot's threshold. Smoothing over a band moves the
fit past about `√(count * order)` rows, and the last step was as inexact as its Hessian.
"""
function rows_in_doubt(pilot::Pilot)
    order = length(pilot.point)
    return max(1.8 * sqrt(pilot.count * order * (1 + 10pilot.movement^2)), 3.0order)
end

"A first point and width: from a subsample where the data are large, else from the zero fit."
function start!(pilot::Pilot, loss::Loss, penalty::Penalty)
    design = pilot.design
    size = row_count(design) ÷ SUBSAMPLE_SHARE
    if size > max(1000, 30length(design.free))
        # One row from each stretch, at a scattered place, so that sorted or periodic rows are fair.
        rows = [
            SUBSAMPLE_SHARE * i - Int((i * 0x9e3779b97f4a7c15) >> 32 % SUBSAMPLE_SHARE)
            for i in 1:size
        ]
        small = Pilot(subsample(design, rows), loss)
        lighter = scaled(penalty, 1 / SUBSAMPLE_SHARE)
        start!(small, loss, lighter)
        descend!(small, lighter, band_target(small.design))
        copyto!(pilot.point, small.point)
        pilot.width = small.width
    else
        pilot.point[end] = design.free[end] ? 0.5 : 0.0
        pilot.width = 1.0
    end
    residuals!(pilot.residual, design, pilot.point)
    return pilot
end

"""
    descend!(pilot, penalty, target, enough = 0) -> Symbol

The outcome is `:narrow` once the band holds about `target` rows or at most `enough` rows are in
doubt. It is `:tied` if narrowing has ceased to help because rows tie at θ, and `:lost` if the steps do not settle.
"""
function descend!(pilot::Pilot, penalty::Penalty, target::Float64, enough::Float64 = 0.0)
    penalty = scaled(penalty, pilot.k / pilot.design.k)
    settled = Inf # the band's count when it was last narrowed
    leapt = false
    for _ in 1:40
        movement = pilot.movement = newton_step!(pilot, penalty, target) / pilot.width
        count = pilot.count
        steady = target / 3 <= count <= 5target && movement < 2 && pilot.damping == LEAST_DAMPING
        steady && rows_in_doubt(pilot) <= enough && return :narrow
        if count < target / 3
            pilot.width *= clamp(0.6target / count, 2, 5)
        elseif count <= 1.6target
            movement < 0.25 && return :narrow
        elseif movement < 0.6
            shrink = clamp(max(target / count, movement), 0.2, 0.5)
            tied = count > 0.75settled || 3band_count(pilot, shrink * pilot.width) < shrink * count
            tied && movement > 0.3 && continue
            if tied && (leapt || pilot.width < 1.0e-7)
                movement < 0.1 ? (return :tied) : continue
            end
            # Tied rows keep their place in the band, so the fit moves in line with the width.
            tied ? newton_step!(pilot, penalty, target, 0.04) : (pilot.width *= shrink)
            settled, leapt = Float64(count), tied
        end
    end
    return pilot.count <= 1.6target ? :narrow : :lost
end

"Take one damped Newton step, and return how far the whole step would move a row in the band."
function newton_step!(pilot::Pilot, penalty::Penalty, target::Float64, shrink::Float64 = 1.0)
    (; design, model, point, residual, row_work) = pilot
    smoothed_gradient!(pilot, shrink)
    curvature = smoothed_hessian!(pilot, max(2target, is_penalized(penalty) ? 0.0 : WHOLE_BAND))
    model.hessian ./= shrink
    pilot.width *= shrink
    for j in eachindex(point)
        model.gradient[j] += 2penalty.l2[j] * point[j]
        model.hessian[j, j] += 2penalty.l2[j]
    end
    next = minimize!(model, point, penalty.l1, design.free)
    step = next .- point
    # Along the step the penalty lies below `rise * t + bend * t² / 2`.
    rise = bend = lasso = 0.0
    for j in eachindex(point)
        lasso += penalty.l1[j] * (abs(next[j]) - abs(point[j]))
        rise += 2penalty.l2[j] * point[j] * step[j]
        bend += 2penalty.l2[j] * step[j]^2
    end
    initial = dot(model.gradient, step) + lasso
    pilot.steps += 1
    initial < 0 || return 0.0

    rule = raw_rule(design, step)
    foreach_chunk(rows -> predict!(row_work, design, rule, rows), design.chunks)
    length = let offset = rise + lasso, bend = bend
        shrink < 1 ?
            1.0 :
            line_search(t -> slope_along(pilot, step[end], t) + offset + t * bend, initial)
    end
    pilot.damping = length < 0.1 ?
        min(max(pilot.damping * 0.3 / (length + 1.0e-8), 1.0e-4), 0.3) :
        length == 1 ? max(pilot.damping / 30, LEAST_DAMPING) : pilot.damping
    length == 1 ? copyto!(point, next) : (point .+= length .* step)
    foreach_chunk(design.chunks) do rows
        @inbounds @simd ivdep for i in rows
            residual[i] -= length * row_work[i]
        end
    end
    return sqrt(-initial / curvature)
end

"A length up to 1 near which the increasing function `slope` crosses zero, from `initial < 0`."
function line_search(slope::F, initial::Float64) where {F}
    low, low_slope, high, high_slope = 0.0, initial, 1.0, slope(1.0)
    high_slope <= -0.3initial && return 1.0
    for _ in 1:12
        secant = low_slope / (low_slope - high_slope)
        length = low + (high - low) * clamp(secant, 0.1, 0.7)
        value = slope(length)
        abs(value) <= -0.3initial && return length
        value < 0 ? ((low, low_slope) = (length, value)) : ((high, high_slope) = (length, value))
    end
    return low
end
