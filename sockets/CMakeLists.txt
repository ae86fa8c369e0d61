diorama_library(sockets . diorama::base absl::any_invocable OpenSSL::SSL Threads::Threads)
