# The loss that a `Pilot` descends, with its kinks rounded off: its slopes, its band and its Hessian.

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

"Set the model's Hessian from about `most` rows of the band, and return the total curvature of the band."
function smoothed_hessian!(pilot::Pilot, most::Float64)
    (; design, residual, closeness, block, multiplier, width) = pilot
    hessian, θ = fill!(pilot.model.hessian, 0.0), pilot.point[end]
    rate = pilot.count <= most ? Inf : most / pilot.count
    band = band_rows(pilot, width)
    isfinite(rate) && thin!(band, closeness, rate)
    total = overlap = 0.0
    for rows in Iterators.partition(band, size(block, 1))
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
