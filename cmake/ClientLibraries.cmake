# What Diorama::client links. Dependencies.cmake and DioramaConfig.cmake each define the two commands.
diorama_find_package(absl)
diorama_find_package(fmt)
diorama_find_package(glm)
diorama_find_package(hwy)
diorama_find_package(OpenSSL)
diorama_find_package(Threads)
diorama_find_package(zstd)

diorama_find_package(PkgConfig)
diorama_find_module(xxhash libxxhash)
