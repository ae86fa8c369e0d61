#include "server/scheduler/scheduler_changes.hpp"

#include "protocol/codec/weight.hpp"
#include "server/scheduler/scheduler_descriptions.hpp"

namespace diorama::server {
namespace {

template <class T>
bool has_rows(const T& columns) {
    return protocol::any_member<T>([&](auto member) { return !(columns.*member.pointer).empty(); });
}

}  // namespace

bool SchedulerChanges::empty() const { return !has_rows(actions) && !has_rows(clips) && !has_rows(timers); }

std::size_t SchedulerChanges::weight_bytes() const { return protocol::member_bytes(*this); }

std::size_t weight_bytes(const Action& action) { return sizeof(action) + protocol::member_bytes(action); }
std::size_t weight_bytes(const Clip& clip) { return sizeof(clip) + protocol::member_bytes(clip); }
std::size_t weight_bytes(const Timer& timer) { return sizeof(timer) + protocol::member_bytes(timer); }

}  // namespace diorama::server
