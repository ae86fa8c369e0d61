#include "server/gltf/buffers.hpp"

#include <absl/strings/escaping.h>

#include <limits>

#include "protocol/model_file/model_file.hpp"
#include "protocol/support.hpp"

namespace diorama::server::gltf {
namespace {

constexpr std::array<std::size_t, 6> component_codes{5120, 5121, 5122, 5123, 5125, 5126};
constexpr std::size_t stride_max = 252;

/// Calls `visit` with a zero of the component's own type.
auto with_type(Component component, auto&& visit) {
    switch (component) {
        case Component::i8: return visit(std::int8_t{});
        case Component::u8: return visit(std::uint8_t{});
        case Component::i16: return visit(std::int16_t{});
        case Component::u16: return visit(std::uint16_t{});
        case Component::u32: return visit(std::uint32_t{});
        default: return visit(float{});
    }
}

Component component_of(const Field& holder) {
    return static_cast<Component>(component_codes[holder["componentType"].required().choice(component_codes)]);
}

void require_unsigned(const Field& holder, Component component) {
    if (component == Component::u8 || component == Component::u16 || component == Component::u32) return;
    holder["componentType"].fail("must be an unsigned integer type here");
}

template <class Stored, class T>
void convert(const std::uint8_t* first, std::size_t stride, const Layout& layout, std::vector<T>& values) {
    constexpr bool scalable = std::is_integral_v<Stored> && std::is_floating_point_v<T>;
    auto out = values.begin();
    for (std::size_t element = 0; element < layout.count; ++element) {
        for (std::size_t part = 0; part < layout.components; ++part, ++out) {
            Stored stored{};
            std::memcpy(&stored, first + element * stride + part * sizeof stored, sizeof stored);
            *out = static_cast<T>(+stored);
            if constexpr (scalable) {
                if (layout.normalized)
                    *out = std::max(*out / static_cast<T>(std::numeric_limits<Stored>::max()), T{-1});
            }
        }
    }
}

Result<Bytes> decode_data_uri(std::string_view uri) {
    const auto comma = uri.find(',');
    if (comma == std::string_view::npos || !uri.substr(0, comma).ends_with(";base64")) {
        return invalid("is a data URI that is not in base64");
    }
    std::string decoded;
    if (!absl::Base64Unescape({uri.data() + comma + 1, uri.size() - comma - 1}, &decoded)) {
        return invalid("is not valid base64");
    }
    return Bytes{decoded.begin(), decoded.end()};
}

}  // namespace

Layout layout_of(const Field& accessor, std::size_t components) {
    const Field type = accessor["type"].required();
    if (type.text() != type_name(components)) {
        type.fail(fmt::format("must be {} here, not {}", type_name(components), quote(type.text())));
    }
    const Layout layout{component_of(accessor), components, accessor["normalized"].flag(false),
                        accessor["count"].required().whole(1)};
    if (layout.count == 0) accessor["count"].fail("must be at least 1");
    return layout;
}

Bytes Buffers::fetch(const Field& uri) {
    const std::string_view text = uri.required().text();
    if (!uri.document().ok()) return {};
    auto bytes = protocol::is_data_uri(text) ? decode_data_uri(text) : load_(text);
    if (!bytes) uri.fail(bytes.error());
    return bytes && uri.spend(bytes->size(), 1) ? std::move(*bytes) : Bytes{};
}

ByteView Buffers::buffer(const Field& buffer) {
    ByteView bytes = binary_chunk_;
    const bool is_first = buffer.identity() == buffer.document().root()["buffers"].at(0).identity();
    if (buffer["uri"] || !is_first || bytes.empty()) {
        const auto [entry, is_new] = fetched_.try_emplace(buffer.identity());
        if (is_new) entry->second = fetch(buffer["uri"]);
        bytes = entry->second;
    }
    const std::size_t length = buffer["byteLength"].required().whole(0);
    if (length <= bytes.size()) return bytes.first(length);
    buffer["byteLength"].fail(fmt::format("is {}, but the buffer has only {} bytes", length, bytes.size()));
    return {};
}

ByteView Buffers::view(const Field& view) {
    const ByteView bytes = buffer(view["buffer"].required().follow("buffers"));
    const std::size_t offset = view["byteOffset"].whole(0);
    const std::size_t length = view["byteLength"].required().whole(0);
    if (offset + length <= bytes.size()) return bytes.subspan(offset, length);
    view.fail(fmt::format("ends at byte {} of a buffer that has {}", offset + length, bytes.size()));
    return {};
}

/// `holder` has a bufferView and a byteOffset: it is an accessor, or a part of a sparse one.
template <class T>
std::vector<T> Buffers::read(const Field& holder, const Layout& layout) {
    const Field source = holder["bufferView"].required().follow("bufferViews");
    const ByteView bytes = view(source);
    const std::size_t element = layout.components * with_type(layout.component, [](auto zero) { return sizeof zero; });
    // Some writers give 0 for tightly packed elements.
    const std::size_t given_stride = source["byteStride"].whole(0);
    const std::size_t stride = given_stride == 0 ? element : given_stride;
    if (stride < element || stride > stride_max) {
        source["byteStride"].fail(fmt::format("must be from the element's {} bytes to {}", element, stride_max));
    }
    const std::size_t offset = holder["byteOffset"].whole(0);
    if (!holder.document().ok()) return {};
    if (const std::size_t end = offset + (layout.count - 1) * stride + element; end > bytes.size()) {
        holder.fail(fmt::format("ends at byte {} of a buffer view that has {}", end, bytes.size()));
    }
    if (!holder.spend(layout.count, layout.components * sizeof(T))) return {};
    std::vector<T> values(layout.count * layout.components);
    with_type(layout.component, [&]<class Stored>(Stored) { convert<Stored>(&bytes[offset], stride, layout, values); });
    return values;
}

template <class T>
void Buffers::substitute(const Field& sparse, const Layout& layout, std::vector<T>& values) {
    Layout changed = layout;
    changed.count = sparse["count"].required().whole(0);
    if (changed.count == 0 || changed.count > layout.count) {
        sparse["count"].fail(fmt::format("must be from 1 to the accessor's count of {}", layout.count));
    }
    const Field indices = sparse["indices"].required();
    const Layout index_layout{.component = component_of(indices), .count = changed.count};
    require_unsigned(indices, index_layout.component);
    const auto targets = read<std::uint32_t>(indices, index_layout);
    const auto replacements = read<T>(sparse["values"].required(), changed);
    if (!sparse.document().ok()) return;
    for (std::size_t row = 0; row < targets.size(); ++row) {
        if (targets[row] >= layout.count) {
            return indices.fail(fmt::format("holds {}, but the accessor's count is {}", targets[row], layout.count));
        }
        std::copy_n(&replacements[row * layout.components], layout.components,
                    &values[targets[row] * layout.components]);
    }
}

template <class T>
std::vector<T> Buffers::decode(const Field& accessor, const Layout& layout) {
    std::vector<T> values;
    if (accessor["bufferView"]) {
        values = read<T>(accessor, layout);
    } else if (accessor.spend(layout.count, layout.components * sizeof(T))) {
        values.resize(layout.count * layout.components);
    }
    if (const Field sparse = accessor["sparse"]) substitute(sparse, layout, values);
    if (!accessor.document().ok()) values.clear();
    return values;
}

std::vector<float> Buffers::floats(const Field& accessor, std::size_t components) {
    auto values = decode<float>(accessor, layout_of(accessor, components));
    const auto wrong = std::ranges::find_if(values, [](float value) { return !std::isfinite(value); });
    if (wrong == values.end()) return values;
    accessor.fail(
        fmt::format("element {} is not finite", static_cast<std::size_t>(wrong - values.begin()) / components));
    return {};
}

std::vector<std::uint32_t> Buffers::integers(const Field& accessor, std::size_t components) {
    const Layout layout = layout_of(accessor, components);
    require_unsigned(accessor, layout.component);
    return decode<std::uint32_t>(accessor, layout);
}

}  // namespace diorama::server::gltf
