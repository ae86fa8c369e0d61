// Each user's steps to undo and to redo, within one budget for the scene.
#pragma once

#include <list>
#include <map>
#include <set>

#include "server/collab/provenance.hpp"
#include "server/undo/reversal.hpp"

namespace diorama::server {

enum class Direction : std::uint8_t { undo, redo };

struct GestureKey {
    protocol::ClientId client{};
    /// 0 for a batch that is a step by itself.
    std::uint64_t number = 0;

    bool operator==(const GestureKey&) const = default;
};

class UndoHistory {
public:
    /// A new edit, which ends the author's chance to redo.
    void add(const Author& author, GestureKey gesture, Reversal reversal);
    /// The batches of the step that is next in that direction, oldest first. Null if there is none.
    [[nodiscard]] const std::vector<Reversal>* next(const Author& author, Direction direction) const;
    /// That step has been taken, and `back` is the way back.
    void turn(const Author& author, Direction direction, Reversal back);

    [[nodiscard]] std::size_t bytes() const { return bytes_; }

private:
    struct Step {
        std::vector<Reversal> batches{};
        GestureKey gesture{};
        std::size_t bytes = 0;
    };
    struct Stacks {
        /// By Direction. The next step is the last.
        std::array<std::list<Step>, 2> steps{};
        std::size_t bytes = 0;
    };
    using Users = std::map<Author, Stacks>;

    static void push(Stacks& stacks, Direction direction, GestureKey gesture, Reversal reversal);
    static void drop(Stacks& stacks, std::list<Step>& steps, std::list<Step>::iterator step);
    void change(Users::iterator user, auto&& work);
    void trim();

    Users users_;
    /// The heaviest gives way first, so that one user's bulk work does not cost the others their history.
    std::set<std::pair<std::size_t, Author>> by_weight_;
    std::size_t bytes_ = 0;
};

}  // namespace diorama::server
