// The assets that are on the device. Each is uploaded when it is first drawn, and all scenes share it.
#pragma once

#include <list>
#include <map>
#include <variant>

#include "server/assets/library.hpp"
#include "server/render/gl/vertex_input.hpp"

namespace diorama::server::drawing {

struct DeviceGeometry {
    Object vertices;
    Object indices;
    /// By target and then by vertex: the offsets of the position, and of the normal and tangent if any target has them.
    Object morphs;
    std::size_t morph_floats = 0;
    /// Those of instances are left empty.
    AttributeSources sources{};
};

/// The Rows of a Matrices asset. Those that mirror come last, because their triangles wind the other way.
struct DeviceCopies {
    Object rows;
    std::size_t plain = 0;
    std::size_t mirrored = 0;
};

/// What it returns is valid until the next trim() or clear().
class Resources {
public:
    Resources(AssetLibrary& assets, RenderCounters& counters, std::size_t budget_bytes);

    Result<const DeviceGeometry*> geometry(const LoadedGeometry& geometry);
    const DeviceCopies& copies(const AssetId& id, const Matrices& matrices);
    /// Binds a texture and its sampler to a unit.
    Status bind(GLuint unit, const Texture& texture, bool srgb);

    /// Drops what was used longest ago, until the rest fits the budget.
    void trim();
    void clear();

private:
    enum class Use : std::uint8_t { geometry, copies, linear_image, srgb_image };
    using Key = std::pair<Use, std::string>;
    using Value = std::variant<DeviceGeometry, DeviceCopies, Object>;

    struct Entry {
        Key key;
        Value value;
        std::size_t bytes = 0;
    };

    Value* find(const Key& key);
    Value& keep(Key key, Value value, std::size_t bytes);
    GLuint sampler(const Texture& texture);

    AssetLibrary& assets_;
    RenderCounters& counters_;
    std::size_t budget_bytes_;
    std::size_t bytes_ = 0;
    GLint64 most_storage_bytes_ = 0;
    /// The most recently used is first.
    std::list<Entry> entries_;
    std::map<Key, std::list<Entry>::iterator> index_;
    std::map<std::array<GLint, 4>, Object> samplers_;
};

}  // namespace diorama::server::drawing
