#include "tests/fuzz/targets/target.hpp"

#include <boost/endian/conversion.hpp>

namespace diorama::fuzz {
namespace {

constexpr std::size_t size_bytes = sizeof(std::uint32_t);

}  // namespace

Input Input::parse(std::span<const std::uint8_t> file) {
    if (file.empty()) return {};
    Input input{file.front()};
    for (file = file.subspan(1); file.size() >= size_bytes;) {
        const auto size = std::min<std::size_t>(boost::endian::load_little_u32(file.data()), file.size() - size_bytes);
        input.pieces.push_back(to_bytes(file.subspan(size_bytes, size)));
        file = file.subspan(size_bytes + size);
    }
    return input;
}

Bytes Input::file() const {
    Bytes bytes{options};
    for (const Bytes& piece : pieces) {
        bytes.resize(bytes.size() + size_bytes);
        boost::endian::store_little_u32(&bytes[bytes.size() - size_bytes], static_cast<std::uint32_t>(piece.size()));
        bytes.insert(bytes.end(), piece.begin(), piece.end());
    }
    return bytes;
}

std::vector<Target> all_targets() {
    return {wire_target(),      replica_target(), commands_target(), journal_target(),
            recording_target(), model_target(),   asset_target()};
}

}  // namespace diorama::fuzz
