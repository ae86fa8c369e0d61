// What both ends do to a new socket.
#pragma once

#include <fcntl.h>

namespace diorama::sockets {

/// Asio's sockets are inherited, so a child process would hold one open after this process had closed it.
inline void keep_from_children(int descriptor) { ::fcntl(descriptor, F_SETFD, FD_CLOEXEC); }

}  // namespace diorama::sockets
