"A package that was asked for and is not installed."
struct Unavailable <: Exception
    package::String
end

const MOST_FRAMES = 40
const LONGEST_MESSAGE = 20_000
const FILE_MODULE = r"Main\.Files\.var\"[^\"]*\"\." # how Julia qualifies the names in a user's file

"The frames of a backtrace that lie in the called code: not in Base, a standard library or here."
function own_frames(backtrace)
    frames = Any[]
    # A stack overflow repeats a few addresses many thousand times, and each look-up is slow.
    for frame in stacktrace(unique(backtrace))
        file = String(frame.file)
        dirname(file) == joinpath(pkgdir(@__MODULE__), "src") && break
        (isabspath(file) && !occursin("/stdlib/v1.", file) && isfile(file)) || continue
        push!(frames, (String(frame.func), file, frame.line))
        length(frames) == MOST_FRAMES && break
    end
    return frames
end

"The exception that the called code threw, from inside the wrappers of tasks and of `include`."
function root_cause(@nospecialize(exception), backtrace)
    if exception isa LoadError
        return root_cause(exception.error, backtrace)
    elseif exception isa CompositeException && !isempty(exception)
        return root_cause(first(exception.exceptions), backtrace)
    elseif exception isa TaskFailedException && !isempty(current_exceptions(exception.task))
        inner = last(current_exceptions(exception.task))
        return root_cause(inner.exception, inner.backtrace)
    end
    return exception, backtrace
end

function message_of(@nospecialize(exception))
    try
        message = sprint(showerror, exception; context = :limit => true)
        return first(replace(message, FILE_MODULE => ""), LONGEST_MESSAGE)
    catch
        return "$(typeof(exception)), which could not be shown"
    end
end

function put_failure(writer::Writer, @nospecialize(exception), @nospecialize(backtrace))
    if exception isa CannotCross
        put(writer, CANNOT_CROSS)
        encode(writer, (exception.description, exception.position))
    elseif exception isa Unavailable
        put(writer, UNAVAILABLE)
        encode(writer, exception.package)
    else
        cause, trace = root_cause(exception, backtrace)
        put(writer, THREW)
        encode(writer, (message_of(cause), String(nameof(typeof(cause))), own_frames(trace)))
    end
end
