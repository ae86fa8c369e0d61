#include "tests/fuzz/targets/stored_records.hpp"

#include "protocol/support.hpp"
#include "server/journal/record_pieces.hpp"
#include "server/journal/seal.hpp"

namespace diorama::fuzz {

namespace journal = server::journal;

std::vector<Bytes> stored_form(server::Record record) {
    journal::Writes writes;
    server::store::Entry entry;
    journal::add_parts(writes, entry, std::move(record));
    std::vector<Bytes> parts;
    for (auto& write : writes) {
        if (auto* part = std::get_if<server::store::Part>(&write)) {
            parts.push_back(journal::unseal(std::move(part->blob), journal::part_seed(entry, part->index))->bytes);
        }
    }
    return parts;
}

Result<server::Record> read_stored(std::span<const Bytes> parts) {
    const auto read = [](const Bytes& part) {
        return journal::decode_part({}, 0, journal::seal(part, false, journal::part_seed({}, 0)));
    };
    DIORAMA_LET(first, read(parts.front()));
    for (const Bytes& part : parts.subspan(1)) {
        DIORAMA_LET(later, read(part));
        journal::join(first.record, std::move(later.record));
    }
    return std::move(first.record);
}

}  // namespace diorama::fuzz
