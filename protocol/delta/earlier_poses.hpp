// What positions, orientations and scales were before they changed, so that a delta can carry the difference.
#pragma once

#include <algorithm>
#include <deque>

#include "protocol/model/fields.hpp"

namespace diorama::protocol {

/// True for the fields that are part of a Pose.
template <class Field>
inline constexpr bool is_pose_field = std::is_same_v<Field, field::Position> ||
                                      std::is_same_v<Field, field::Orientation> || std::is_same_v<Field, field::Scale>;

/// It holds a value only from its first change after a marked revision, so a still node costs nothing, and any number
/// of views share it. It holds nothing until a revision is marked.
class EarlierPoses {
public:
    /// The most that is kept. Past either, the oldest marks are forgotten.
    static constexpr std::size_t values_max = 1U << 19U;
    static constexpr std::size_t marks_max = 1024;

    /// Call it as a value is replaced, with the revision that the field was last stamped with.
    template <class Field>
    void note([[maybe_unused]] Slot slot, [[maybe_unused]] Revision stamp,
              [[maybe_unused]] const typename Field::Value& old_value) {
        if constexpr (is_pose_field<Field>) {
            if (spans_.empty() || stamp > spans_.back().start) return;
            (spans_.back().values.*Field::column).add(slot, old_value);
            if (++values_ > values_max) forget_oldest();
        }
    }

    /// That many calls of note() are about to come.
    template <class Field>
    void expect([[maybe_unused]] std::size_t notes) {
        if constexpr (is_pose_field<Field>) {
            // Later batches of a span may change the same nodes again, and need no room at all.
            if (spans_.empty() || (spans_.back().values.*Field::column).size() > 0) return;
            (spans_.back().values.*Field::column).make_room(std::min(notes, values_max));
        }
    }

    /// From now on, remembers the scene as it is, which is at `revision`.
    void mark(Revision revision) {
        if (spans_.empty() || spans_.back().start < revision) spans_.push_back({.start = revision});
        if (spans_.size() > marks_max) forget_oldest();
    }

    /// Forgets each mark that `wanted` does not ask for, up to the first that it does.
    void forget_until(auto&& wanted) {
        while (!spans_.empty() && !wanted(spans_.front().start)) forget_oldest();
    }

    [[nodiscard]] bool remembers(Revision revision) const {
        return std::ranges::binary_search(spans_, revision, {}, &Span::start);
    }
    [[nodiscard]] std::size_t size() const { return values_; }

    /// Visits the slots changed since a remembered revision. The last visit to each has its value at that revision.
    template <class Field>
    void rewind_to(Revision revision, auto&& visit) const {
        for (auto span = spans_.rbegin(); span != spans_.rend() && span->start >= revision; ++span) {
            const auto& column = span->values.*Field::column;
            for (std::size_t row = 0; row < column.size(); ++row) visit(column.nodes[row], column.values[row]);
        }
    }

private:
    /// The values at `start` of what changed between it and the next mark.
    struct Span {
        Revision start{};
        Changes values{};
    };

    void forget_oldest() {
        const Changes& oldest = spans_.front().values;
        values_ -= oldest.positions.size() + oldest.orientations.size() + oldest.scales.size();
        spans_.pop_front();
    }

    std::deque<Span> spans_;
    std::size_t values_ = 0;
};

}  // namespace diorama::protocol
