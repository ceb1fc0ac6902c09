# The arguments as they come back from Julia when nothing changes them.
echo(arguments...) = arguments
