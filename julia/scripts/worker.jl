# The worker process. Its arguments are the file descriptors that `TandemBridge.serve` takes.
VERSION >= v"1.10" || error("tandemfit needs Julia 1.10 or later, and this is Julia ", VERSION)

import TandemBridge

TandemBridge.serve(ARGS)
