# Print the hash by which Pkg knows the contents of a folder.
import Pkg

print(bytes2hex(Pkg.GitTools.tree_hash(only(ARGS))))
