// Gathers the entries, parts and mentions of any number of scenes into one statement.
#pragma once

#include <map>
#include <tuple>

#include "server/postgres/values.hpp"
#include "server/store/shared_store.hpp"

namespace diorama::server::postgres {

/// The server has all of a statement before it starts on it, so no lock is held while the blobs travel.
/// It keeps the addresses of the rows that it is given.
class Appends {
public:
    void add(const store::Entry& entry, store::Epoch epoch);
    void add(const store::Part& part, store::Epoch epoch);
    void add(const store::Mention& mention, store::Epoch epoch);

    [[nodiscard]] bool empty() const { return heads_.empty(); }
    [[nodiscard]] std::size_t blob_bytes() const { return blob_bytes_; }
    [[nodiscard]] Query query(store::MemberId member) const;

private:
    using Key = std::tuple<store::SceneUid, store::Series, store::Position, std::uint32_t>;

    /// Sorted, so that all commits lock scenes in the same order.
    std::map<std::pair<store::SceneUid, store::Epoch>, store::Position> heads_;
    // A statement may not write a row twice, so a later one takes the place of an earlier.
    std::map<Key, const store::Entry*> entries_;
    std::map<Key, const store::Part*> parts_;
    std::vector<const store::Mention*> mentions_;
    std::size_t blob_bytes_ = 0;
};

}  // namespace diorama::server::postgres
