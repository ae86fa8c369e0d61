// What a shared store says of members and scenes, in this folder's terms.
#pragma once

#include "server/cluster/picture.hpp"
#include "server/store/shared_store.hpp"

namespace diorama::server {

store::MemberRole stored_role(ClusterRole role);

/// It leaves out the members that cannot be reached: tools, and daemons that are still starting.
ClusterPicture picture_of(const store::Census& census);

/// Waits for the database. Any text will do as a name.
Result<store::Ownership> look_up(store::SharedStore& store, const std::string& scene);

}  // namespace diorama::server
