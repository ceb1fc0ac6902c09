"Call every entry point as Python does, so that the first fit of a process compiles nothing."
function run_workload()
    n = 400
    X = [sin(i * j + j) for i in 1:n, j in 1:3]
    y = [cos(1.7i) + X[i, 1] for i in 1:n]
    options(loss) = (Int(loss), 0.7, 0.5, true, true, 1.0e-9, 200, 1.0, Int(tuned), 2)
    alphas, fold = [1.0, 0.1], (collect(0:299), collect(300:399))
    splits = Any[(Int8[i % 4 for i in 1:n], [i % 7 < 5 for i in 1:n]) for _ in 1:2]
    trials = Any[(Int(method), 1.0, alphas) for method in instances(StudyMethod)]
    call = Base.invokelatest # compiles each entry point for its own arguments, not inlined here
    for matrix in (X, transpose(permutedims(X))), weight in (nothing, ones(n))
        call(call_fit_path, matrix, y, weight, alphas, options(absolute))
        call(call_fit_path, matrix, sign.(y), weight, alphas, options(logistic))
        call(call_train_robust, matrix, y, weight, alphas, options(absolute))
        call(call_train_randomized, matrix, y, weight, alphas, options(absolute), fold)
        call(call_train_kfold, matrix, y, weight, alphas, options(absolute), Any[fold, fold])
        call(call_repeat_study, matrix, y, weight, splits, options(absolute), trials)
    end
    run_together(() -> nothing, 2) # precompilation has one thread, so nothing above spawns
    wide = [sin(i * j + j) for i in 1:6, j in 1:80]
    tall = [sin(i * j + j) for i in 1:200_000, j in 1:2]
    for matrix in (wide, tall, round.(tall), transpose(permutedims(tall)))
        target = round.(matrix[:, 1] .+ cos.(axes(matrix, 1)))
        call(call_fit_path, matrix, target, nothing, [1.0, 0.0], options(absolute))
    end
end

ccall(:jl_generating_output, Cint, ()) == 1 && run_workload()
ccall(:jl_generating_output, Cint, ()) == 1 && Linear.run_workload()
