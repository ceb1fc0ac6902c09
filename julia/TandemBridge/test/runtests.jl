# The Julia half on its own. tests/bridge tries both halves together, and the faults.
using LinearAlgebra: Transpose
using TandemBridge: TandemBridge, BORROW, CANNOT_CROSS, MEASURE, RETURNED, THREW, UNAVAILABLE
using TandemBridge: register, rehearse, round_trip
using Test

call(callable, arguments...; keywords...) = rehearse(
    register(callable),
    0x00,
    Any[arguments...],
    NamedTuple(keywords),
)

@enum Colour red blue

@testset "TandemBridge" begin
    @testset "values keep their type: $(typeof(value))" for value in Any[
            nothing,
            missing,
            true,
            -1,
            NaN,
            1.5f0,
            0x03,
            1.0 + 2im,
            big(2)^100,
            1 // 3,
            "ü\0",
            (),
            (1, ("a", nothing)),
            (;),
            (a = 1, b = [1.0]),
            fill(1.0),
            zeros(0, 2),
            reshape(collect(1:24), 2, 3, 4),
            ["a" "b"; "c" "d"],
            [1, missing],
            [[1.0], [2.0]],
            Dict("a" => 1),
            Set([1, 2]),
        ]
        @test isequal(round_trip(value), value)
        @test typeof(round_trip(value)) === typeof(value)
    end

    @testset "arrays of $type" for type in TandemBridge.ELEMENT_TYPES
        matrix = type[isodd(row ÷ 3 + column) for row in 1:70, column in 1:3]
        @test round_trip(matrix)::Matrix{type} == matrix
        @test round_trip(transpose(permutedims(matrix)))::Matrix{type} == matrix
    end

    @testset "values become plain" begin
        @test round_trip((:a, blue, 'c', 1:2, trues(1))) == ("a", "blue", "c", [1, 2], [true])
        @test round_trip(Any[1, 2.5]) isa Vector{Float64}
        @test round_trip(Any[2^60 + 1, 2.5])[1] === 2^60 + 1
    end

    @testset "arrays are lent only on request" begin
        matrix = rand(3, 2)
        @test pointer(round_trip(matrix; borrow = true)) == pointer(matrix)
        @test pointer(round_trip(matrix)) != pointer(matrix)
        @test round_trip(transpose(matrix); borrow = true) isa Transpose{Float64, Matrix{Float64}}
    end

    @testset "calls" begin
        @test call(round, 1.26; digits = 1) == (RETURNED, 1.3)
        @test rehearse(register(sum), BORROW | MEASURE, Any[[1, 2]]) == (RETURNED, 3)
        @test call(TandemBridge.require_package, "Absent") == (UNAVAILABLE, "Absent")
        @test call(() -> (a = [sin],)) == (CANNOT_CROSS, ("a value of type typeof(sin)", ".a[1]"))
    end

    @testset "a lent array is not copied" begin
        handle = register(length)
        arguments = Any[zeros(10^6)]
        rehearse(handle, BORROW, arguments)
        @test @allocated(rehearse(handle, BORROW, arguments)) < 10_000
    end

    @testset "files" begin
        mktempdir() do folder
            main, part = joinpath(folder, "main.jl"), joinpath(folder, "part.jl")
            write(main, "include(\"part.jl\")")
            write(part, "struct Odd <: Exception end\nfail() = throw(Odd())")
            @test TandemBridge.load_file(main, "") == [main, part]
            @test invokelatest(TandemBridge.find_in_file, main, "", "sum") === nothing
            handle = invokelatest(TandemBridge.find_in_file, main, "", "fail")
            @test rehearse(handle, 0x00, Any[]) == (THREW, ("Odd()", "Odd", [("fail", part, 2)]))
        end
    end
end
