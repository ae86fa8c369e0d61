#include "server/scheduler/scheduler_changes.hpp"

#include "server/scheduler/scheduler_descriptions.hpp"

namespace diorama::server {
namespace {

using protocol::is_instance;

template <class T>
std::size_t heap_of(const T& value) {
    std::size_t bytes = 0;
    if constexpr (std::is_trivially_copyable_v<T>) {
        return 0;
    } else if constexpr (std::is_same_v<T, std::string>) {
        bytes = value.size();
    } else if constexpr (std::is_same_v<T, JsonText>) {
        bytes = value.text.size();
    } else if constexpr (is_instance<T, std::vector>) {
        bytes = value.size() * sizeof(typename T::value_type);
        for (const auto& element : value) bytes += heap_of(element);
    } else if constexpr (is_instance<T, std::optional>) {
        if (value) bytes = heap_of(*value);
    } else if constexpr (is_instance<T, Shared>) {
        if (!value.empty()) bytes = sizeof(*value) + heap_of(*value);
    } else if constexpr (is_instance<T, std::variant>) {
        bytes = std::visit([](const auto& alternative) { return heap_of(alternative); }, value);
    } else {
        protocol::for_each_member<T>([&](auto member) { bytes += heap_of(value.*member.pointer); });
    }
    return bytes;
}

template <class T>
bool has_rows(const T& columns) {
    return protocol::any_member<T>([&](auto member) { return !(columns.*member.pointer).empty(); });
}

}  // namespace

bool SchedulerChanges::empty() const { return !has_rows(actions) && !has_rows(clips) && !has_rows(timers); }

std::size_t SchedulerChanges::weight_bytes() const { return heap_of(*this); }

std::size_t weight_bytes(const Action& action) { return sizeof(action) + heap_of(action); }
std::size_t weight_bytes(const Clip& clip) { return sizeof(clip) + heap_of(clip); }
std::size_t weight_bytes(const Timer& timer) { return sizeof(timer) + heap_of(timer); }

}  // namespace diorama::server
