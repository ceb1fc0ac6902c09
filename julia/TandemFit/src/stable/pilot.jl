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
    count::Int # rows in the band
    steps::Int
end

function Pilot(design::Design, loss::Loss)
    n, order = row_count(design), length(design.free)
    closeness = Vector{Float64}(undef, n)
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
        Matrix{Float64}(undef, BLOCK_ROWS, order),
        zeros(BLOCK_ROWS),
        0.0,
        LEAST_DAMPING,
        n,
        0,
    )
end

"How many rows the last band should hold: enough for a good Hessian, and few enough to be sharp."
band_target(design::Design) = (
    order = length(design.free);
    max(2sqrt(row_count(design) * order), 6.0order)
)

# Bands up to this size enter the Hessian whole, which keeps a fit independent of the row order.
const WHOLE_BAND = 4096
const SUBSAMPLE_SHARE = 16
const LEAST_DAMPING = 1.0e-9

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
    descend!(pilot, penalty, target) -> Symbol

The outcome is `:narrow` once the band holds about `target` rows, `:tied` if narrowing has ceased to
help because rows tie at θ, and `:lost` if the steps do not settle.
"""
function descend!(pilot::Pilot, penalty::Penalty, target::Float64)
    penalty = scaled(penalty, pilot.k / pilot.design.k)
    settled = Inf # the band's count when it was last narrowed
    leapt = false
    for _ in 1:40
        movement = newton_step!(pilot, penalty, target) / pilot.width
        count = pilot.count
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

function band_count(pilot::Pilot, width::Float64)
    θ = pilot.point[end]
    return sum_chunks(Int, pilot.design.chunks) do rows
        count = 0
        @simd for i in rows
            count += abs(kink_distance(pilot, i, θ)) < width
        end
        count
    end
end

"The slope of a rounded kink, at `excess` above it, for a band of half-width `1 / sharpness`."
@inline kink_slope(excess, sharpness) = @fastmath min(max(0.5 + 0.5excess * sharpness, 0.0), 1.0)

"The same, but a row in the band keeps to the band's line, which is `stretch` times as steep."
@inline function stretched_slope(excess, sharpness, stretch)
    half = 0.5excess * sharpness
    return 0.5 + ifelse(abs(half) < 0.5, half * stretch, copysign(0.5, half))
end

"A row's signed distance from its nearest kink, in typical rows' units."
@inline function kink_distance(pilot::Pilot, i::Int, θ::Float64)
    @inbounds r = pilot.residual[i]
    @inbounds return (ifelse(pilot.mirrored, abs(r), r) - θ) * pilot.closeness[i]
end

"Take one damped Newton step, and return how far the whole step would move a row in the band."
function newton_step!(pilot::Pilot, penalty::Penalty, target::Float64, shrink::Float64 = 1.0)
    (; design, model, point, residual, row_work) = pilot
    smoothed_gradient!(pilot, shrink)
    curvature = smoothed_hessian!(pilot, target)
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

"The slope of the smoothed loss `length` along a step, whose predictions are in `row_work`."
function slope_along(pilot::Pilot, Δθ::Float64, length::Float64)
    (; design, residual, closeness, row_work) = pilot
    θ, inverse_width = pilot.point[end] + length * Δθ, 1 / pilot.width
    weight, lower = design.weight, Float64(pilot.mirrored)
    return pilot.k * Δθ +
        sum_chunks(Float64, design.chunks) do rows
            total = 0.0
            @inbounds @fastmath @simd for i in rows
                r, sharpness = residual[i] - length * row_work[i], closeness[i] * inverse_width
                above, below = kink_slope(r - θ, sharpness), lower * kink_slope(-r - θ, sharpness)
                total += weight[i] * (below * (row_work[i] - Δθ) - above * (row_work[i] + Δθ))
            end
            total
        end
end

"Set the model's gradient and the count of the band."
function smoothed_gradient!(pilot::Pilot, shrink::Float64)
    (; design, residual, closeness, row_work, model) = pilot
    θ, width, p = pilot.point[end], pilot.width, column_count(design)
    weight, lower, inverse_width = design.weight, Float64(pilot.mirrored), 1 / width
    stretch = 1 / shrink
    sums = sum_chunks(Vector{Float64}, design.chunks) do rows
        pulled = trained = count = 0.0
        @inbounds @fastmath @simd ivdep for i in rows
            r, sharpness = residual[i], closeness[i] * inverse_width
            above = stretched_slope(r - θ, sharpness, stretch)
            below = lower * stretched_slope(-r - θ, sharpness, stretch)
            pulled += row_work[i] = weight[i] * (above - below) * row_sign(design, i)
            trained += weight[i] * (above + below)
            count += ifelse(abs(kink_distance(pilot, i, θ)) < width, 1.0, 0.0)
        end
        part = Vector{Float64}(undef, p + 3)
        multiply_transposed!(view(part, 1:p), design.X, row_work, rows)
        part[p + 1], part[p + 2], part[p + 3] = pulled, trained, count
        part
    end
    for j in 1:p
        model.gradient[j] = (design.center[j] * sums[p + 1] - sums[j]) * design.factor[j]
    end
    model.gradient[p + 1], model.gradient[p + 2] = -sums[p + 1], pilot.k - sums[p + 2]
    pilot.count = Int(sums[p + 3])
end

"The rows for which `wanted(row)` holds, in order."
function rows_where(wanted::F, pilot::Pilot) where {F}
    found = pilot.found
    return reduce_chunks(append!, Vector{Int}, pilot.design.chunks) do rows
        next = first(rows)
        @inbounds for i in rows
            found[next] = i
            next += wanted(i)
        end
        found[first(rows):(next - 1)]
    end
end

function band_rows(pilot::Pilot, width::Float64)
    θ = pilot.point[end]
    return rows_where(i -> abs(kink_distance(pilot, i, θ)) < width, pilot)
end

"Keep an even sample in which a row's chance is `rate / closeness`, so that distant rows stay."
function thin!(rows::Vector{Int}, closeness::Vector{Float64}, rate::Float64)
    kept, credit = 0, 0.5
    @inbounds for i in rows
        credit += min(rate / closeness[i], 1.0)
        rows[kept + 1] = i
        kept += credit >= 1
        credit -= credit >= 1
    end
    return resize!(rows, kept)
end

"Set the model's Hessian, and return the total curvature of the band."
function smoothed_hessian!(pilot::Pilot, target::Float64)
    (; design, residual, closeness, block, multiplier, width) = pilot
    hessian, θ = fill!(pilot.model.hessian, 0.0), pilot.point[end]
    most = max(WHOLE_BAND, 2target)
    rate = pilot.count <= most ? Inf : most / pilot.count
    band = band_rows(pilot, width)
    isfinite(rate) && thin!(band, closeness, rate)
    total = overlap = 0.0
    for rows in Iterators.partition(band, BLOCK_ROWS)
        @inbounds for (r, i) in enumerate(rows)
            reach = width / closeness[i]
            unit = design.weight[i] / (2reach * min(rate / closeness[i], 1.0))
            # Near θ = 0 a row may lie in the bands of both of its kinks.
            both = pilot.mirrored && abs(residual[i]) + θ < reach
            root = multiplier[r] = sqrt(both ? 2unit : unit)
            block[r, end] = both ? 0.0 : (pilot.mirrored ? copysign(root, residual[i]) : root)
            total += root^2
            overlap += both ? root^2 : 0.0
        end
        gather!(block, design, rows, multiplier)
        add_gram!(hessian, block, length(rows))
    end
    hessian[end, end] += overlap
    total = max(total, 1 / width)
    # A direction with no row in the band has no curvature, and would take an unbounded step.
    for j in axes(hessian, 1)
        hessian[j, j] += pilot.damping * (hessian[j, j] + 1.0e-3total)
    end
    return total
end
