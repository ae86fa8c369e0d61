# What Diorama::server links, besides the libraries of the client.
diorama_find_package(draco)
diorama_find_package(PostgreSQL)
diorama_find_package(spdlog)
diorama_find_package(SQLite3)

diorama_find_module(deflate libdeflate)
diorama_find_module(spng spng)
diorama_find_module(turbojpeg libturbojpeg)
