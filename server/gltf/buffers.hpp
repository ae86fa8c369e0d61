// A model's binary data: buffers, views into them, and accessors. Each call returns nothing if it fails.
#pragma once

#include <cstring>
#include <functional>
#include <map>

#include "server/gltf/document.hpp"
#include "server/gltf/format.hpp"

namespace diorama::server::gltf {

using ByteView = std::span<const std::uint8_t>;

/// The only way to a file outside the model. It is given the URI as the model spells it.
using LoadSideFile = std::function<Result<Bytes>(std::string_view uri)>;

/// An accessor's description, checked.
struct Layout {
    Component component = Component::f32;
    std::size_t components = 1;
    bool normalized = false;
    std::size_t count = 0;
};

/// Fails unless the accessor's elements have that many components.
Layout layout_of(const Field& accessor, std::size_t components);

/// Numbers, in groups of a vector's or a matrix's size.
template <class T>
std::vector<T> grouped(const std::vector<float>& numbers) {
    std::vector<T> values(numbers.size() * sizeof(float) / sizeof(T));
    if (!values.empty()) std::memcpy(static_cast<void*>(values.data()), numbers.data(), values.size() * sizeof(T));
    return values;
}

class Buffers {
public:
    Buffers(ByteView binary_chunk, LoadSideFile load) : binary_chunk_{binary_chunk}, load_{std::move(load)} {}

    /// The contents of a data URI or a side file.
    Bytes fetch(const Field& uri);
    /// Valid as long as this object.
    ByteView view(const Field& view);

    /// Finite numbers, with normalised integers brought to their range.
    std::vector<float> floats(const Field& accessor, std::size_t components);
    /// From an accessor of unsigned integers.
    std::vector<std::uint32_t> integers(const Field& accessor, std::size_t components);

    template <class T>
    std::vector<T> values(const Field& accessor) {
        return grouped<T>(floats(accessor, sizeof(T) / sizeof(float)));
    }

private:
    ByteView buffer(const Field& buffer);
    template <class T>
    std::vector<T> decode(const Field& accessor, const Layout& layout);
    template <class T>
    std::vector<T> read(const Field& holder, const Layout& layout);
    template <class T>
    void substitute(const Field& sparse, const Layout& layout, std::vector<T>& values);

    ByteView binary_chunk_;
    LoadSideFile load_;
    std::map<const void*, Bytes> fetched_;
};

}  // namespace diorama::server::gltf
