"""
The Julia half of tandemfit's bridge: it decodes a request from Python, calls a function, and
encodes the reply. `serve` does so in a worker process, and `embed` inside Python's own.

Nothing between a request and its function specialises on the types of the values, so a call to
precompiled code compiles nothing.
"""
module TandemBridge

using LinearAlgebra: BLAS, Transpose, transpose

include("wire.jl")
include("decode.jl")
include("encode.jl")
include("failures.jl")
include("loading.jl")
include("respond.jl")
include("worker.jl")
include("embedded.jl")
include("precompile.jl")

end
