"""
    @lanes for i in range ... end

Like `@inbounds @simd ivdep`, but one vector at a time. `@simd` takes four, and finishes with up to
15 scalar rounds, which is most of the work in a loop over a row or over a hundred rows.
"""
macro lanes(loop)
    hints = (
        Symbol("julia.simdloop"),
        Symbol("julia.ivdep"),
        (Symbol("llvm.loop.interleave.count"), 1),
    )
    push!(loop.args[2].args, Expr(:loopinfo, hints...))
    return esc(:(@inbounds $loop))
end
