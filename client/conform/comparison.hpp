// What a replica should hold, and where a client's first differs from that.
#pragma once

#include <set>

#include "client/conform/subject.hpp"

namespace diorama::conform {

using Abilities = std::set<std::string, std::less<>>;
using Ids = std::set<std::uint64_t>;

std::uint64_t id_of(const Json& node);
Ids ids_in(const Json& nodes);
/// Such as `#12 "arm"`.
std::string label_of(const Json& node);

/// The part of a scene's `nodes` that a subscriber to `roots` holds. With no roots, it is all of them.
Json view_of(const Json& nodes, const Ids& roots);

/// Of `found`, which may be any JSON at all, from the server's own list.
std::optional<Difference> first_difference(const Json& expected, const Json& found, const Abilities& can);

/// The same for any two values. A null in `found` is a missing member.
std::optional<Difference> first_difference_in(const std::string& field, const Json& expected, const Json& found);

/// Null if there is no such member, or `object` is not one.
const Json& member_of(const Json& object, const std::string& key);

}  // namespace diorama::conform
