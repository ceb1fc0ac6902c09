@testset "triangular factors of order $order" for order in (1, 5, 14, 33, 70)
    random = Xoshiro(order)
    A, b = randn(random, 3order + 7, order), randn(random, order)
    free = [j != 2 for j in 1:order]
    expected = zeros(order)
    expected[free] = (A' * A)[free, free] \ b[free]

    H = T.add_gram!(zeros(order, order), [A; fill(NaN, 3, order)], size(A, 1))
    @test triu(H) ≈ triu(A' * A)
    triangle = T.Triangle(order)
    T.factor_cholesky!(triangle, H, free)
    @test T.solve!(copy(b), triangle) ≈ expected

    T.absorb_rows!(fill!(triangle.R, 0.0), copy(A), size(A, 1))
    T.finish_qr!(triangle, copy(A), free, fill(1.0e-12, order))
    @test T.solve!(copy(b), triangle) ≈ expected
end

@testset "QR sets a repeated column aside" begin
    A = randn(Xoshiro(0), 20, 3)[:, [1, 2, 1, 3]]
    triangle = T.Triangle(4)
    T.absorb_rows!(triangle.R, copy(A), 20)
    T.finish_qr!(triangle, copy(A), fill(true, 4), fill(1.0e-12, 4))
    @test T.solve!(A' * A * [1.0, 2, 3, 4], triangle) ≈ [4, 2, 0, 4]
end
