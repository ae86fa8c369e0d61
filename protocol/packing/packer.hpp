// Writes the `packed` bytes of one chunk of a delta.
#pragma once

#include <diorama/scene_info.hpp>
#include <span>

#include "protocol/model/fields.hpp"

namespace diorama::protocol {

class Packer {
public:
    /// `encoding` is packed or quantised.
    explicit Packer(Encoding encoding) : quantised_{encoding == Encoding::quantised} {}

    /// Adds a section. The handles must rise. `earlier` is what the receiver holds for each, as it was in the scene,
    /// or else is empty. `Field` is the position, the orientation or the scale.
    template <class Field>
    void add(std::span<const Handle> handles, std::span<const typename Field::Value> values,
             std::span<const typename Field::Value> earlier = {});
    /// Moves the positions, orientations and scales out of `changes`, as absolute values.
    void take_poses(Changes& changes);

    std::vector<std::uint8_t> finish() && { return std::move(bytes_); }

private:
    void begin_section(std::uint8_t flags, std::span<const Handle> handles);
    template <class Code, class Field>
    void add_components(std::span<const typename Field::Value> values, std::span<const typename Field::Value> earlier);

    bool quantised_;
    std::vector<std::uint8_t> bytes_;
    std::vector<Handle> last_handles_;
    std::vector<std::uint32_t> numbers_;
};

}  // namespace diorama::protocol
