// Turns the `packed` bytes of a stream's deltas back into rows.
#pragma once

#include <span>

#include "protocol/packing/number_list.hpp"
#include "protocol/packing/words.hpp"

namespace diorama::protocol {

/// It keeps its own copy of each handle's latest words, so it does not mind what is done to the replica.
class Unpacker {
public:
    /// Adds the rows of one whole delta to its `changes`. Give it every delta, since it must see each binding.
    /// Fails with `malformed`, and must then be thrown away.
    Status unpack(std::span<const std::uint8_t> packed, Changes& changes);

private:
    Status bind(std::span<const Handle> handles);
    Status read_section(PackedReader& reader, Changes& changes);
    Status read_handles(PackedReader& reader);
    template <class Code, class Field>
    Status read_rows(PackedReader& reader, bool absolute, ChangeColumn<typename Field::Value>& rows);

    /// Each word less its default, so that a column takes no memory where nodes keep the default.
    std::tuple<Column<packing::Words<Vec3>>, Column<packing::Words<Quat>>, Column<packing::Words<Vec3>>> latest_;
    std::vector<bool> bound_;
    std::size_t bound_count_ = 0;

    /// Of the section being read.
    std::vector<Handle> handles_;
    std::array<std::vector<std::uint32_t>, packing::component_count<Quat>> numbers_;
};

}  // namespace diorama::protocol
