#include "server/journal/record_pieces.hpp"

#include "protocol/codec/weight.hpp"
#include "server/journal/record_descriptions.hpp"

namespace diorama::server::journal {
namespace {

using protocol::Described;
using protocol::for_each_member;
using protocol::is_instance;
using protocol::owned_bytes;

template <class T>
concept HoldsVectors = !std::is_trivially_copyable_v<T>;

class Splitter {
public:
    explicit Splitter(std::size_t piece_bytes) : piece_bytes_{piece_bytes} {}

    std::vector<Record> split(Record record) && {
        move_out(record, [](Record& piece) -> Record& { return piece; });
        pieces_.front() = std::move(record);
        return std::move(pieces_);
    }

private:
    /// `locate` finds the place of `value` in a piece.
    template <HoldsVectors T>
    void move_out(T& value, const auto& locate) {
        if constexpr (is_instance<T, std::vector>) {
            for (auto& element : std::exchange(value, {})) {
                auto& destination = locate(piece_with_room(sizeof(element) + owned_bytes(element)));
                destination.push_back(std::move(element));
            }
        } else if constexpr (is_instance<T, std::optional>) {
            if (!value) return;
            move_out(*value, [&](Record& piece) -> auto& {
                auto& place = locate(piece);
                return place ? *place : place.emplace();
            });
        } else if constexpr (Described<T>) {
            for_each_member<T>([&]<class Member>(Member) {
                move_out(value.*Member::pointer,
                         [&](Record& piece) -> auto& { return locate(piece).*Member::pointer; });
            });
        }
    }
    static void move_out(auto& /*plain*/, const auto& /*locate*/) {}

    Record& piece_with_room(std::size_t bytes) {
        if (bytes > room_) {
            pieces_.emplace_back();
            room_ = piece_bytes_;
        }
        room_ -= std::min(room_, bytes);
        return pieces_.back();
    }

    std::size_t piece_bytes_;
    std::size_t room_ = 0;
    std::vector<Record> pieces_{1};
};

template <class T>
void move_in(T& value, T& later) {
    if constexpr (is_instance<T, std::vector>) {
        value.insert(value.end(), std::make_move_iterator(later.begin()), std::make_move_iterator(later.end()));
    } else if constexpr (is_instance<T, std::optional>) {
        if (value && later) move_in(*value, *later);
    } else if constexpr (HoldsVectors<T> && Described<T>) {
        for_each_member<T>([&](auto member) { move_in(value.*member.pointer, later.*member.pointer); });
    }
}

}  // namespace

std::size_t weight_bytes(const Record& record) { return sizeof(record) + owned_bytes(record); }

std::vector<Record> split(Record record, std::size_t piece_bytes) {
    if (weight_bytes(record) > piece_bytes) return Splitter{piece_bytes}.split(std::move(record));
    std::vector<Record> whole;
    whole.push_back(std::move(record));
    return whole;
}

void join(Record& record, Record&& piece) { move_in(record, piece); }

}  // namespace diorama::server::journal
