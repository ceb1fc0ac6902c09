# Ports of the functions in test_ports.py. Those in `Wrong` hold a mistake that people make.

module Wrong
    using LinearAlgebra, Random, Statistics

    outer(x, y) = y * x'
    fold(x) = reshape(x, 3, :)
    flatten(a) = vec(a)
    column_sums(a) = vec(sum(a; dims = 2))
    column_means(a) = mean(a; dims = 1)
    largest_place(x) = argmax(x)
    positive_places(x) = findall(>(0), x)
    element(x, i) = x[i]
    gather(x, places) = x[places]
    window(x, start, stop) = x[(start + 1):(stop + 1)]
    total(x) = sum(x[2:end])
    remainder(x, m) = x .% m
    wrap_angle(x) = x .% 360
    quotient(x, m) = x .÷ m
    factorial(n) = prod(1:n)
    power(base, exponent) = base^exponent
    variance(x) = var(x)
    deviation(x) = std(x)
    descending(x) = sortperm(x; rev = true) .- 1
    ascending(x) = sortperm(x) .- 1
    count_up(n) = collect(0:n)
    roots(x) = sqrt.(x)
    largest(x) = maximum(x)
    draws(seed) = rand(Xoshiro(seed), 5)
    exponentials(x) = exp.(Float32.(x))
    average(x) = Float64(mean(Float32.(x)))
    ordered(x) = sort!(x)
    product(a, b) = a * b
    inner(x, y) = dot(x, y)
    logarithms(x) = log10.(abs.(x))
    rounded(x) = round.(x, RoundNearestTiesAway)
    halves(x) = x .÷ 2
    characters(text) = ncodeunits(text)
    tiny(x) = 5.0e-9 * x
    mixed(x) = [1.0e12, 1.001e-3] * x[1]
    positives(x) = count(>=(0), x)
    spread(x) = mean(abs2, x) - mean(x)^2
end

module Right
    using LinearAlgebra, Statistics

    outer(x, y) = x * y'
    fold(x) = permutedims(reshape(x, :, 3))
    flatten(a) = vec(permutedims(a))
    column_sums(a) = vec(sum(a; dims = 1))
    column_means(a) = vec(mean(a; dims = 1))
    largest_place(x) = argmax(x) - 1
    positive_places(x) = findall(>(0), x) .- 1
    element(x, i) = x[i + 1]
    gather(x, places) = x[places .+ 1]
    window(x, start, stop) = x[(start + 1):stop]
    total(x) = foldl(+, sort(x))
    remainder(x, m) = mod.(x, m)
    wrap_angle(x) = mod.(x, 360)
    quotient(x, m) = fld.(x, m)
    factorial(n) = prod(big(1):n)
    power(base, exponent) = big(base)^exponent
    variance(x) = var(x; corrected = false)
    deviation(x) = std(x; corrected = false)
    descending(x) = reverse(sortperm(x)) .- 1
    ascending(x) = sortperm(x; lt = <) .- 1
    count_up(n) = collect(0:(n - 1))
    roots(x) = [value < 0 ? NaN : sqrt(value) for value in x]
    largest(x) = foldl((best, value) -> value > best ? value : best, x)
    exponentials(x) = exp.(x)
    average(x) = mean(x)
    ordered(x) = sort(x)
    product(a, b) = a .* b
    inner(x, y) = sum(x .* y)
    logarithms(x) = log.(abs.(x))
    rounded(x) = round.(x)
    halves(x) = x ./ 2
    characters(text) = length(text)
    tiny(x) = x / 1.0e9
    mixed(x) = [1.0e12, 1.0e-3] * x[1]
    positives(x) = count(>(0), x)
    spread(x) = mean(abs2, x .- mean(x))
    cancelling_total(x) = total(x)
    single_total(x) = foldl(+, reverse(x))
    gram(a) = [sum(a[:, i] .* a[:, j]) for i in axes(a, 2), j in axes(a, 2)]
    single_gram(a) = gram(a)
    centred_total(x) = foldr(+, x .- mean(x))
    solve(a, b) = qr(a) \ b
    summary(x) = (mean = mean(x), size = length(x))
    sort_in_place(x) = (sort!(x); nothing)
end
