"""
What a pass gathers beside the loss and its gradient. `single_gram` multiplies in single precision,
at twice the speed, and gives way to `gram` unless the Hessian's inverse then has six digits.
"""
@enum Gather gradient_only gram single_gram orthogonal

const BLOCK_LENGTH = 248 # not a power of two, at which columns would evict each other from cache

"""
    evaluate(model, point, gather) -> Sums

One pass over the rows, in blocks that stay in cache. The gradient and the objective include the
penalty; the loss and the matrix do not.
"""
function evaluate(model::LinearModel, point::Vector{Float64}, gather::Gather)
    rows = length(model.y)
    # Each chunk has a matrix of its own, which must stay small beside its rows.
    least = gather == orthogonal ? rows : 16 * length(point) * model.outputs
    piece = max(chunks_for(rows, length(point), model.threads).length, least)
    sums = reduce_chunks(add_sums!, Sums, Chunks(rows, piece, model.threads)) do chunk
        evaluate_rows(model, point, gather, chunk)
    end
    gather == single_gram && !suits_single(sums.matrix) && return evaluate(model, point, gram)
    pull = BLAS.gemv('N', model.penalty, point)
    BLAS.axpy!(1.0, pull, sums.gradient)
    sums.objective = sums.loss + dot(point, pull) / 2
    return sums
end

function add_sums!(sums::Sums, more::Sums)
    BLAS.axpy!(1.0, more.gradient, sums.gradient)
    BLAS.axpy!(1.0, more.matrix, sums.matrix)
    BLAS.axpy!(1.0, more.squares, sums.squares)
    add_totals!(sums, (more.loss, more.pearson, more.scale, more.excess))
    return sums
end

function add_totals!(sums::Sums, (loss, pearson, scale, excess))
    sums.loss += loss
    sums.pearson += pearson
    sums.scale += scale
    sums.excess += excess
    return sums
end

# Some rows as BLAS sees them, with its flags for multiplying by them and by their transpose.
stored_rows(X::ByColumn, rows) = (view(X, rows, 1:size(X, 2)), 'N', 'T')
stored_rows(X::ByRow, rows) = (view(parent(X), 1:size(X, 2), rows), 'T', 'N')

function evaluate_rows(model::LinearModel, point, gather::Gather, chunk::UnitRange{Int})
    (; X, center, outputs) = model
    q, order = width(model), length(point)
    side = gather == gradient_only ? 0 : order
    sums = Sums(zeros(order), zeros(side, side), zeros(q), 0.0, 0.0, 0.0, 0.0, 0.0)
    # Columns whose means are small lose nothing by being read where they lie, uncentred.
    in_place = side == 0 && all(j -> abs(center[j]) <= 10model.spread[j], eachindex(center))
    height = in_place && X isa ByRow ? clamp(2^15 ÷ q, 16, BLOCK_LENGTH) : BLOCK_LENGTH
    block = RowBlock(height, outputs)
    Z = fill(Float64(model.intercept), in_place ? 0 : height, q)
    single = gather == single_gram
    scaled = Matrix{Float64}(undef, height, single ? 0 : side)
    narrow = Matrix{Float32}(undef, height, single ? side : 0)
    product = Matrix{Float32}(undef, side, single ? side : 0)
    units = ones(max(height, q))
    coef = in_place ? uncentered(model, point) : point
    for start in first(chunk):height:last(chunk)
        rows = start:min(start + height - 1, last(chunk))
        count = length(rows)
        in_place || gather_rows!(view(Z, :, 2:q), X, rows, center, units, units)
        A, forward, backward = in_place ? stored_rows(X, rows) : (view(Z, 1:count, 2:q), 'N', 'T')
        load_rows!(block, model, rows)
        for k in 1:outputs
            at = (k - 1) * q + 1
            start_scores!(block.score, k, coef[at], model.offset, rows)
            slopes = view(coef, (at + 1):(k * q))
            BLAS.gemv!(forward, 1.0, A, slopes, 1.0, view(block.score, 1:count, k))
        end
        add_totals!(sums, differentiate!(block, model.family, count))
        for k in 1:outputs
            at, pulls = (k - 1) * q + 1, view(block.score, 1:count, k)
            BLAS.gemv!(backward, 1.0, A, pulls, 1.0, view(sums.gradient, (at + 1):(k * q)))
            model.intercept && (sums.gradient[at] += sum(pulls))
        end
        if single
            add_single_curvature!(sums, narrow, product, Z, block.root, count)
        elseif side > 0
            add_curvature!(sums, scaled, Z, block.root, count, gather)
        end
    end
    if in_place
        for at in 1:q:order, j in eachindex(center)
            sums.gradient[at + j] -= center[j] * sums.gradient[at]
        end
    end
    return sums
end

function load_rows!(block::RowBlock, model::LinearModel, rows::UnitRange{Int})
    copyto!(block.y, 1, model.y, first(rows), length(rows))
    isempty(model.weight) || copyto!(block.weight, 1, model.weight, first(rows), length(rows))
    return block
end

function start_scores!(score, k::Int, intercept::Float64, offset, rows::UnitRange{Int})
    @inbounds for i in 1:length(rows)
        score[i, k] = isempty(offset) ? intercept : intercept + offset[first(rows) + i - 1]
    end
end

"Write the rows `root[i, :, k] ⊗ Z[i, :]`, which are zero beyond the first `k` scores."
function scale_rows!(scaled, squares::Vector{Float64}, Z, root, k::Int, count::Int)
    q = size(Z, 2)
    @inbounds for l in 1:k, j in 1:q
        column, square = (l - 1) * q + j, 0.0
        @simd ivdep for i in 1:count
            scaled[i, column] = Z[i, j] * root[i, l, k]
            square = muladd(Z[i, j], Z[i, j], square)
        end
        k == 1 && (squares[j] += square)
    end
    return view(scaled, 1:count, 1:(k * q))
end

function add_curvature!(sums::Sums, scaled, Z, root, count::Int, gather::Gather)
    for k in axes(root, 3)
        rows = scale_rows!(scaled, sums.squares, Z, root, k, count)
        used = size(rows, 2)
        if gather == gram
            add_gram!(sums.matrix, scaled, count, used)
        else
            fill!(view(scaled, :, (used + 1):size(scaled, 2)), 0.0)
            absorb_rows!(sums.matrix, scaled, count)
        end
    end
end

"Each block's products are summed in double precision, so rounding errors do not grow with the rows."
function add_single_curvature!(sums::Sums, scaled, product, Z, root, count::Int)
    for k in axes(root, 3)
        rows = scale_rows!(scaled, sums.squares, Z, root, k, count)
        used = size(rows, 2)
        BLAS.syrk!('U', 'T', 1.0f0, rows, 0.0f0, view(product, 1:used, 1:used))
        @inbounds for j in 1:used
            @simd ivdep for i in 1:j
                sums.matrix[i, j] += product[i, j]
            end
        end
    end
end
