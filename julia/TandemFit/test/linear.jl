using LinearAlgebra: Symmetric
using TandemFit: Linear

@testset "exp and log1p for SIMD loops" begin
    @test all(x -> isapprox(Linear.simd_exp(x), exp(x); rtol = 4eps()), -600:0.0137:700)
    @test all(x -> isapprox(Linear.simd_log1p(x), log1p(x); rtol = 4eps()), exp.(-50:0.001:0))
    @test isnan(Linear.simd_exp(NaN))
end

@testset "a pass differentiates the $family loss" for family in instances(Linear.Family)
    X = [sin(i * j + j) + j for i in 1:600, j in 1:3]
    outputs = family == Linear.multinomial ? 3 : 1
    y = [family == Linear.multinomial ? Float64(i % 4) : (1 + i % 4) / 5 for i in 1:600]
    columns = (true, Linear.probe_columns(X, true)..., Linear.penalty_matrix(ones(3), outputs))
    model = Linear.LinearModel(X, y, 2 .+ cos.(1:600), Float64[], family, outputs, columns..., 1)
    point, step = sin.(1:4outputs) / 3, 1.0e-5 * cos.(1:4outputs)
    sums = Linear.evaluate(model, point, Linear.gram)
    ahead, behind = (
        Linear.evaluate(model, point + s * step, Linear.gradient_only)
        for s in (1, -1)
    )
    H, R = Symmetric(sums.matrix), Linear.evaluate(model, point, Linear.orthogonal).matrix
    @test (ahead.objective - behind.objective) / 2 ≈ sums.gradient' * step rtol = 1.0e-6
    @test (ahead.gradient - behind.gradient) / 2 ≈ (H + model.penalty) * step rtol = 1.0e-6
    @test R' * R ≈ H
    @test Symmetric(Linear.evaluate(model, point, Linear.single_gram).matrix) ≈ H rtol = 1.0e-6
end
