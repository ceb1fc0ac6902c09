"""
An upper triangular `R` with `RᵀR = H` on the columns that are kept. A skipped column has
`inverse_diagonal == 0`, and its entry of every solution is zero.
"""
struct Triangle
    R::Matrix{Float64}
    inverse_diagonal::Vector{Float64}
end

Triangle(order::Int) = Triangle(zeros(order, order), zeros(order))

# Below this share of its diagonal entry, a Cholesky pivot is mostly rounding error.
const SMALLEST_PIVOT = 1.0e-14
const LAPACK_ORDER = 64
const BLAS_ORDER = 128

@inline function column_dot(A::Matrix{Float64}, i::Int, j::Int, rows::Int)
    total = 0.0
    @inbounds @simd for row in 1:rows
        total = muladd(A[row, i], A[row, j], total)
    end
    return total
end

"Add `AᵀA`, over the first `rows` rows and `order` columns, to the upper triangle of `H`."
function add_gram!(H::Matrix{Float64}, A::Matrix{Float64}, rows::Int, order::Int = size(A, 2))
    if order >= BLAS_ORDER
        BLAS.syrk!('U', 'T', 1.0, view(A, 1:rows, 1:order), 1.0, view(H, 1:order, 1:order))
        return H
    end
    # Tiles of 3 by 4 sums fill the registers. At the edge, the last column stands in for the rest.
    @inbounds for j in 0:4:(order - 1), i in 0:3:min(j + 3, order - 1)
        @nexprs 4 b -> right_b = min(j + b, order)
        @nexprs 3 a -> left_a = min(i + a, order)
        @nexprs 4 b -> @nexprs 3 a -> sum_a_b = 0.0
        @lanes for r in 1:rows
            @nexprs 4 b -> @nexprs 3 a -> sum_a_b = muladd(A[r, left_a], A[r, right_b], sum_a_b)
        end
        @nexprs 4 b -> @nexprs 3 a -> i + a <= j + b <= order && (H[i + a, j + b] += sum_a_b)
    end
    return H
end

"A buffer for rows on their way to `add_gram!`. Its columns do not start on the same cache sets."
row_block(order::Int) = Matrix{Float64}(undef, order >= BLAS_ORDER ? 520 : 168, order)

"""
    factor_cholesky!(triangle, H, free) -> smallest pivot, as a share of its diagonal entry

Factor the upper triangle of `H`, skipping columns that are not `free` or whose pivot is lost in
rounding.
"""
function factor_cholesky!(triangle::Triangle, H::Matrix{Float64}, free::Vector{Bool})
    (; R, inverse_diagonal) = triangle
    if length(free) >= LAPACK_ORDER
        smallest = factor_with_lapack!(triangle, H, free)
        smallest > SMALLEST_PIVOT && return smallest
    end
    smallest = 1.0
    @inbounds for i in eachindex(free)
        pivot = H[i, i] - column_dot(R, i, i, i - 1)
        kept = free[i] && pivot > SMALLEST_PIVOT * H[i, i]
        free[i] && (smallest = min(smallest, kept ? pivot / H[i, i] : 0.0))
        inverse = inverse_diagonal[i] = kept ? 1 / sqrt(pivot) : 0.0
        for j in (i + 1):length(free)
            R[i, j] = (H[i, j] - column_dot(R, i, j, i - 1)) * inverse
        end
    end
    return smallest
end

function factor_with_lapack!(triangle::Triangle, H::Matrix{Float64}, free::Vector{Bool})
    (; R, inverse_diagonal) = triangle
    @inbounds for j in eachindex(free), i in 1:j
        R[i, j] = ifelse(free[i] & free[j], H[i, j], Float64(i == j))
    end
    LAPACK.potrf!('U', R)[2] == 0 || return 0.0
    smallest = 1.0
    for j in eachindex(free)
        inverse_diagonal[j] = free[j] ? 1 / R[j, j] : 0.0
        free[j] && (smallest = min(smallest, R[j, j]^2 / H[j, j]))
    end
    return smallest
end

"Replace `R` by the triangle of `[R; A]`, by Householder reflections. This overwrites `A`."
function absorb_rows!(R::Matrix{Float64}, A::Matrix{Float64}, rows::Int)
    @inbounds for j in axes(R, 2)
        below = column_dot(A, j, j, rows)
        below == 0 && continue
        diagonal = -copysign(sqrt(R[j, j]^2 + below), R[j, j])
        head = R[j, j] - diagonal
        for l in (j + 1):size(R, 2)
            factor = (head * R[j, l] + column_dot(A, j, l, rows)) / (diagonal * head)
            R[j, l] += factor * head
            @simd ivdep for row in 1:rows
                A[row, l] = muladd(factor, A[row, j], A[row, l])
            end
        end
        R[j, j] = diagonal
    end
    return R
end

"""
    finish_qr!(triangle, scratch, free, noise) -> smallest pivot among the kept columns

After `absorb_rows!`, skip the columns that are not `free`, and those that the columns before them
explain to within `noise`, each column's relative rounding error.
"""
function finish_qr!(triangle::Triangle, scratch::Matrix{Float64}, free, noise)
    (; R, inverse_diagonal) = triangle
    smallest = 1.0
    @inbounds for j in eachindex(free)
        size = sqrt(column_dot(R, j, j, j))
        error = size * noise[j]
        for i in 1:(j - 1)
            error += abs(R[i, j]) * noise[i]
        end
        if free[j] && abs(R[j, j]) > error
            inverse_diagonal[j] = 1 / R[j, j]
            smallest = min(smallest, (R[j, j] / size)^2)
        else
            # what row j holds of the later columns still belongs to them
            inverse_diagonal[j] = 0.0
            for l in eachindex(free)
                scratch[1, l] = l > j ? R[j, l] : 0.0
                R[j, l] = 0.0
            end
            absorb_rows!(R, scratch, 1)
        end
    end
    return smallest
end

"Overwrite `x` with the solution of `RᵀR x = x`."
function solve!(x::Vector{Float64}, triangle::Triangle)
    (; R, inverse_diagonal) = triangle
    @inbounds for j in eachindex(x)
        known = 0.0
        @lanes for i in 1:(j - 1)
            known = muladd(R[i, j], x[i], known)
        end
        x[j] = (x[j] - known) * inverse_diagonal[j]
    end
    @inbounds for j in reverse(eachindex(x))
        value = x[j] *= inverse_diagonal[j]
        @lanes for i in 1:(j - 1)
            x[i] = muladd(-R[i, j], value, x[i])
        end
    end
    return x
end
