# Install and precompile the packages of the active project.
import Pkg

# A registry in the user's own depot may be too old, and is not ours to update.
isempty(Pkg.Registry.reachable_registries(; depots = DEPOT_PATH[1:1])) &&
    Pkg.Registry.add("General")
Pkg.update()
Pkg.precompile(; strict = true)
