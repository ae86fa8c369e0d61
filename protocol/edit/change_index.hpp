// Answers "what changed since revision R" in time that follows the answer, and in memory that follows the scene.
#pragma once

#include <deque>

#include "protocol/delta/earlier_poses.hpp"
#include "protocol/model/fields.hpp"

namespace diorama::protocol {

/// The last revision at which each slot changed.
class Stamps {
public:
    void reserve(std::size_t slots) {
        slots_.reserve(slots);
        groups_.reserve(slots_.capacity() / fan_out + 1);
        pages_.resize(groups_.capacity() / fan_out + 1);
    }

    Revision operator[](Slot slot) const { return slots_[slot]; }
    void prefetch(Slot slot) const { slots_.prefetch(slot); }

    /// Revisions must not fall. Returns false if the slot already had this one.
    bool mark(Slot slot, Revision revision) {
        if (std::exchange(slots_.edit(slot), revision) == revision) return false;
        groups_.edit(slot / fan_out).mark(slot % fan_out, revision);
        pages_[slot / fan_out / fan_out] = newest_ = revision;
        return true;
    }

    [[nodiscard]] Revision newest() const { return newest_; }

    /// Visits the slots marked after `since`, in rising order.
    void for_each_after(Revision since, auto&& visit) const {
        if (newest_ <= since) return;
        for (std::size_t page = 0; page < pages_.size(); ++page) {
            if (pages_[page] <= since) continue;
            const std::size_t end = std::min((page + 1) * fan_out, groups_.capacity());
            for (auto group = static_cast<Slot>(page * fan_out); group < end; ++group) {
                for (std::uint32_t rows = rows_after(since, group); rows != 0; rows &= rows - 1) {
                    visit(static_cast<Slot>(group * fan_out + std::countr_zero(rows)));
                }
            }
        }
    }

private:
    static constexpr std::size_t fan_out = 32;

    /// A subscriber that keeps up asks only for the newest revision, which a group answers without reading a slot.
    struct Group {
        /// It has no branch, since none could be predicted.
        void mark(std::size_t row, Revision revision) {
            const std::uint64_t same = newest == revision ? ~std::uint64_t{0} : 0;
            second_newest = Revision{(raw(second_newest) & same) | (raw(newest) & ~same)};
            newest_rows = static_cast<std::uint32_t>(newest_rows & same) | 1U << row;
            newest = revision;
        }

        Revision newest{};
        Revision second_newest{};
        std::uint32_t newest_rows = 0;
    };

    /// A bit for each slot of the group that was marked after `since`.
    [[nodiscard]] std::uint32_t rows_after(Revision since, Slot group) const {
        const Group& summary = groups_[group];
        if (summary.second_newest <= since) return summary.newest > since ? summary.newest_rows : 0;
        const auto first = static_cast<Slot>(group * fan_out);
        const Revision* const stamps = &slots_[first];
        std::uint32_t rows = 0;
        for (auto row = std::min(fan_out, slots_.capacity() - first); row-- > 0;) {
            rows = rows << 1U | (stamps[row] > since ? 1U : 0U);
        }
        return rows;
    }

    // Each level holds the newest stamp of those below it.
    Column<Revision> slots_;
    Column<Group> groups_;
    std::vector<Revision> pages_;
    Revision newest_{};
};

/// A node left its parent, by a move or by its death.
struct Departure {
    Revision revision{};
    NodeId node{};
    NodeId parent{};
    Revision born{};
};

/// The parts of attributes and entities that actions and clips write.
enum class Animated : std::uint8_t { visible, rotation_2d, skew, entities };

struct ChangeIndex {
    void reserve(std::size_t slots) {
        if (slots <= capacity) return;
        capacity = slots;
        births.reserve(slots);
        places.reserve(slots);
        for (auto& stamps : fields) stamps.reserve(slots);
        for (auto& revisions : animated) revisions.reserve(slots);
    }

    /// Stamps a field as its value is replaced. Returns false if it already had this revision.
    template <class Field>
    bool mark(Slot slot, Revision revision, const typename Field::Value& old_value) {
        earlier_poses.note<Field>(slot, fields[Field::index][slot], old_value);
        return fields[Field::index].mark(slot, revision);
    }

    /// Forgets the oldest departures beyond `kept`.
    void trim(std::size_t kept) {
        for (; departures.size() > kept; departures.pop_front()) horizon = departures.front().revision;
    }

    /// A node's other stamps are not marked at its birth.
    Stamps births;
    Stamps places;
    std::array<Stamps, field_count> fields;
    EarlierPoses earlier_poses;
    /// By Animated: when it was last changed outside a transaction.
    std::array<Column<Revision>, raw(Animated::entities) + 1> animated;
    /// Oldest first. With them, the tree can be seen as it was at any revision from `horizon` on.
    std::deque<Departure> departures;
    Revision horizon{};
    std::size_t capacity = 0;
};

}  // namespace diorama::protocol
