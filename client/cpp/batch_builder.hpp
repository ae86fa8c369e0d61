// Gathers commands into as few batches as the limits allow, in columns where it can.
#pragma once

#include <diorama/commands.hpp>
#include <diorama/limits.hpp>

namespace diorama::client {

/// Commands keep their order, but for those of set_pose(), which come last in their batch.
class BatchBuilder {
public:
    /// `heap_bytes` is the size of the command's text, metadata and entities.
    void add(Command command, std::size_t heap_bytes = 0) {
        make_room(command_bytes + heap_bytes);
        batch_.push_back(std::move(command));
    }

    void create(NodeId id, NodeId parent, const std::string& name, const Pose& pose) {
        make_room(row_bytes + name.size());
        auto& rows = last<op::CreateMany>();
        rows.ids.push_back(id);
        rows.parents.push_back(parent);
        rows.names.push_back(name);
        append(rows, pose);
    }

    void set_pose(NodeId id, const Pose& pose) {
        make_room(row_bytes);
        poses_.nodes.push_back(id);
        append(poses_, pose);
    }

    /// Give children before their parents.
    void destroy(NodeId id) {
        make_room(sizeof(id));
        last<op::DestroyMany>().nodes.push_back(id);
    }

    std::vector<Batch> finish() && {
        cut();
        return std::move(batches_);
    }

private:
    // Generous estimates of encoded sizes.
    static constexpr std::size_t command_bytes = 256;
    static constexpr std::size_t row_bytes = 72;
    static constexpr std::size_t batch_bytes = limits::message_bytes / 4 * 3;
    static_assert(batch_bytes / command_bytes < limits::batch_commands);

    static void append(auto& rows, const Pose& pose) {
        rows.positions.push_back(pose.position);
        rows.orientations.push_back(pose.orientation);
        rows.scales.push_back(pose.scale);
    }

    /// The last command, if it is an Op, or else a new one.
    template <class Op>
    Op& last() {
        if (batch_.empty() || !std::holds_alternative<Op>(batch_.back().op)) {
            bytes_ += command_bytes;
            batch_.emplace_back(Op{});
        }
        return std::get<Op>(batch_.back().op);
    }

    void make_room(std::size_t bytes) {
        if (bytes_ + bytes > batch_bytes) cut();
        bytes_ += bytes;
    }

    void cut() {
        if (!poses_.nodes.empty()) batch_.emplace_back(std::exchange(poses_, {}));
        if (!batch_.empty()) batches_.push_back(std::exchange(batch_, {}));
        bytes_ = 0;
    }

    std::vector<Batch> batches_;
    Batch batch_;
    op::SetMany poses_;
    std::size_t bytes_ = 0;
};

}  // namespace diorama::client
