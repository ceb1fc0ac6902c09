# Functions that do no work, so that a call's time and memory are the bridge's.

last_element(values) = last(values)
echo(value) = value
process_id() = Int(getpid())
