# Iterative refinement of least squares. Residuals and gradients are held as unevaluated sums of
# two floats (Ogita, Rump and Oishi, SIAM J. Sci. Comput. 2005), which doubles their precision.

const MOST_REFINEMENTS = 30

@inline function two_sum(a::Float64, b::Float64)
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)
end

@inline function two_product(a::Float64, b::Float64)
    product = a * b
    return product, fma(a, b, -product)
end

"The gradient in centred coordinates and the loss, at a point for uncentred columns."
function precise_gradient(model::LinearModel, raw::Vector{Float64})
    q, height = width(model), 72
    block, Z = RowBlock(height, 1), fill(Float64(model.intercept), height, q)
    high, low = zeros(height), zeros(height)
    sum_high, sum_low = zeros(height, q), zeros(height, q)
    origin, units, center = zeros(q), ones(max(height, q)), [0.0; model.center]
    loss = 0.0
    @inbounds for start in 1:height:length(model.y)
        rows = start:min(start + height - 1, length(model.y))
        gather_rows!(view(Z, :, 2:q), model.X, rows, origin, units, units)
        (; y, weight) = load_rows!(block, model, rows)
        for i in 1:length(rows)
            high[i], low[i] = -y[i], 0.0
        end
        for j in 1:q
            @simd ivdep for i in 1:length(rows)
                product, lost = two_product(Z[i, j], raw[j])
                high[i], carry = two_sum(high[i], product)
                low[i] += lost + carry
            end
        end
        for i in 1:length(rows)
            residual, rest = two_sum(high[i], low[i])
            high[i], lost = two_product(residual, weight[i])
            low[i] = lost + rest * weight[i]
            loss += high[i] * residual / 2
        end
        for j in 1:q
            @simd ivdep for i in 1:length(rows)
                z, rest = two_sum(Z[i, j], -center[j])
                product, lost = two_product(z, high[i])
                sum_high[i, j], carry = two_sum(sum_high[i, j], product)
                sum_low[i, j] += carry + lost + z * low[i] + rest * high[i]
            end
        end
    end
    gradient = BLAS.gemv('N', model.penalty, raw)
    for j in 1:q
        rest = 0.0
        for i in 1:height
            gradient[j], carry = two_sum(gradient[j], sum_high[i, j])
            rest += carry + sum_low[i, j]
        end
        gradient[j] += rest
    end
    return gradient, loss
end

"Correct `raw` until a step moves the predictions by no more than their rounding errors."
function refine!(raw::Vector{Float64}, model::LinearModel, triangle::Triangle, sums::Sums)
    decrement = Inf
    for iteration in 1:MOST_REFINEMENTS
        gradient, sums.loss = precise_gradient(model, raw)
        step = solved(triangle, gradient)
        decrement = dot(step, gradient)
        BLAS.axpy!(-1.0, uncentered(model, step), raw)
        unit = sqrt(sums.matrix[1, 1])
        size = sqrt(2sums.loss) + abs(raw[1]) * unit
        for j in 2:length(raw)
            size += abs(raw[j]) * (sqrt(sums.matrix[j, j]) + abs(model.center[j - 1]) * unit)
        end
        decrement <= (1.0e-15size)^2 && return decrement, optimal, iteration
    end
    return decrement, stalled, MOST_REFINEMENTS
end
