#include "protocol/codec/found_json.hpp"

#include "protocol/codec/json_values.hpp"

namespace diorama::protocol {
namespace {

void append_found(std::string& out, NodeId node) { out += std::to_string(raw(node)); }

void append_found(std::string& out, const Hit& hit) {
    if (hit.entity == EntityId{}) {
        out += "null";
        return;
    }
    append_found(out += R"({"node":)", hit.node);
    out += R"(,"entity":)" + std::to_string(raw(hit.entity));
    append_json(out += R"(,"distance":)", hit.distance);
    append_json(out += R"(,"position":)", hit.position);
    append_json(out += R"(,"normal":)", hit.normal);
    out += '}';
}

template <class T>
void append_all_found(std::string& out, std::span<const T> values) {
    out += '[';
    for (const T& value : values) append_found(out += &value == values.data() ? "" : ",", value);
    out += ']';
}

}  // namespace

std::string found_json(Revision revision, std::span<const Hit> hits, std::span<const NodeId> nodes) {
    std::string out = R"({"revision":)" + std::to_string(raw(revision));
    append_all_found(out += R"(,"hits":)", hits);
    append_all_found(out += R"(,"nodes":)", nodes);
    return out += '}';
}

}  // namespace diorama::protocol
