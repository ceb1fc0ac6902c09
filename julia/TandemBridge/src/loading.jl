# What Python can ask for besides a call: loading code, and facts about this Julia.

"The module of each user's file, by its path and project."
const FILE_MODULES = Dict{Tuple{String, String}, Module}()

"Make `callable` available to requests, and return its handle."
function register(@nospecialize(callable))
    push!(CALLABLES, callable)
    return length(CALLABLES)
end

function is_installed(package::String)
    identity = Base.identify_package(package)
    return identity !== nothing && Base.locate_package(identity) !== nothing
end

function load_package(package::String)
    is_installed(package) || throw(Unavailable(package))
    return Base.require(Main, Symbol(package))::Module
end

function find_in_package(package::String, name::String)
    return register(invokelatest(getglobal, load_package(package), Symbol(name)))
end

require_package(package::String) = (load_package(package); nothing)

"Run a file in a new module of its own. Return the paths of all the files that this included."
function load_file(path::String, project::String)
    isempty(project) || project in LOAD_PATH || pushfirst!(LOAD_PATH, project)
    name = Symbol(first(splitext(basename(path))), ".jl")
    home = Core.eval(Module(:Files), Expr(:module, true, name, Expr(:block)))::Module
    included = String[]
    note = (_, file) -> push!(included, file)
    push!(Base.include_callbacks, note)
    try
        Base.include(home, path)
    finally
        filter!(callback -> callback !== note, Base.include_callbacks)
    end
    FILE_MODULES[(path, project)] = home
    return included
end

function inner_modules(home::Module)
    found = Module[]
    for name in names(home; all = true)
        value = isdefined(home, name) ? getglobal(home, name) : nothing
        value isa Module && value !== home && parentmodule(value) === home && push!(found, value)
    end
    return found
end

function look_up(home::Module, name::String)
    value = home
    for part in eachsplit(name, '.')
        (value isa Module && isdefined(value, Symbol(part))) || return nothing
        value = getglobal(value, Symbol(part))
    end
    return value
end

"""
The handle of `name` in a loaded file, or `nothing`. A name may be qualified, as in `Stats.mean`,
and need not be if the file defines just one module.
"""
function find_in_file(path::String, project::String, name::String)
    home = FILE_MODULES[(path, project)]
    inner = inner_modules(home)
    for candidate in (length(inner) == 1 ? [home, inner[1]] : [home])
        value = look_up(candidate, name)
        value === nothing && continue
        # Every module sees Base's names, which must not stand in for a function that is missing.
        inherited = !occursin('.', name) && value === look_up(Base, name)
        (!inherited || extends(candidate, value)) && return register(value)
    end
    return nothing
end

extends(home::Module, @nospecialize(callable)) = any(
    method -> method.module === home,
    methods(callable),
)

function facts()
    library = join((basename(loaded.libname) for loaded in BLAS.get_config().loaded_libs), ", ")
    return (
        julia_version = string(VERSION),
        julia_threads = Threads.nthreads(),
        blas_library = library,
        blas_threads = BLAS.get_num_threads(),
    )
end

"Set the number of BLAS threads, and return what it was."
function swap_blas_threads(count::Int)
    previous = Int(BLAS.get_num_threads())
    BLAS.set_num_threads(count)
    return previous
end

change_directory(path::String) = cd(path)

"What a request's handle stands for. The first ones are `Service` in wire.py, in the same order."
const CALLABLES = Any[
    is_installed,
    require_package,
    find_in_package,
    load_file,
    find_in_file,
    facts,
    swap_blas_threads,
    change_directory,
]
