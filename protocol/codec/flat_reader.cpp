#include "protocol/codec/flat_reader.hpp"

#include <flatbuffers/flatbuffers.h>

#include <cstring>
#include <diorama/limits.hpp>
#include <limits>

#include "protocol/support.hpp"

namespace diorama::protocol::flat {
namespace {

constexpr std::size_t prefix_bytes = sizeof(flatbuffers::uoffset_t);
constexpr std::size_t header_bytes = 2 * prefix_bytes + flatbuffers::kFileIdentifierLength;

/// Deeper than any command that validate() passes, so that one a little too deep is refused by name.
constexpr flatbuffers::uoffset_t depth_max = 2 * limits::json_depth;

/// An honest buffer grows less than this in memory. The smallest commands come closest.
constexpr std::size_t growth_max = 32;

/// The verifier checks the alignment of offsets, and takes that of the buffer on trust.
std::span<const std::uint8_t> aligned(std::span<const std::uint8_t> bytes, std::vector<std::uint8_t>& spare) {
    if (reinterpret_cast<std::uintptr_t>(bytes.data()) % alignof(std::uint64_t) == 0) return bytes;
    spare.assign(bytes.begin(), bytes.end());
    return spare;
}

}  // namespace

struct Reader::State {
    explicit State(std::span<const std::uint8_t> given)
        : bytes{aligned(given.first(std::min<std::size_t>(given.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1)), spare)},
          verifier{bytes.data(), bytes.size(), depth_max, std::numeric_limits<flatbuffers::uoffset_t>::max()},
          budget_bytes{growth_max * bytes.size() + limits::mebibyte} {}

    template <class T>
    [[nodiscard]] T scalar(std::size_t at) const {
        return flatbuffers::ReadScalar<T>(bytes.data() + at);
    }
    [[nodiscard]] const flatbuffers::Table& table(Position at) const {
        return *reinterpret_cast<const flatbuffers::Table*>(bytes.data() + at);
    }
    bool fail(Error why) {
        error = std::move(why);
        return false;
    }
    bool check(bool passed, const char* part, Position at) { return passed || fail_at(part, at); }
    [[gnu::cold]] bool fail_at(const char* part, Position at) {
        return fail(make_error(Errc::malformed, "the {} at byte {} is misaligned or out of bounds", part, at));
    }

    std::vector<std::uint8_t> spare;
    std::span<const std::uint8_t> bytes;
    flatbuffers::Verifier verifier;
    std::size_t budget_bytes;
    std::size_t depth = 0;
    Error error;
};

Reader::Reader(std::span<const std::uint8_t> bytes) : state_{std::make_unique<State>(bytes)} {}
Reader::~Reader() = default;

Position Reader::root(const char* identifier) {
    const auto bytes = state_->bytes;
    if (bytes.size() < header_bytes) {
        state_->fail(make_error(Errc::malformed, "{} bytes are too few for a frame", bytes.size()));
    } else if (!flatbuffers::BufferHasIdentifier(bytes.data(), identifier, true)) {
        state_->fail(make_error(Errc::malformed, "the frame lacks the identifier \"{}\"", identifier));
    } else if (const auto size = state_->scalar<flatbuffers::uoffset_t>(0); size != bytes.size() - prefix_bytes) {
        state_->fail(make_error(Errc::malformed, "the frame's prefix says {} bytes, but {} follow it", size,
                                bytes.size() - prefix_bytes));
    } else {
        return follow(prefix_bytes);
    }
    return nowhere;
}

Position Reader::follow(Position at) {
    const auto offset = state_->verifier.VerifyOffset(at);
    return state_->check(offset != 0, "offset", at) ? at + offset : nowhere;
}

bool Reader::enter_table(Position table) {
    if (++state_->depth > depth_max) {
        return state_->fail(make_error(Errc::limit_exceeded, "the frame nests more than {} tables deep", depth_max));
    }
    return state_->check(state_->verifier.VerifyTableStart(state_->bytes.data() + table), "table", table);
}

void Reader::leave_table() {
    --state_->depth;
    state_->verifier.EndTable();
}

Position Reader::field(Position table, Slot slot) const {
    const auto offset = state_->table(table).GetOptionalFieldOffset(flatbuffers::FieldIndexToOffset(slot));
    return offset == 0 ? nowhere : table + offset;
}

bool Reader::is_empty(Position table) const {
    const auto vtable_bytes = flatbuffers::ReadScalar<flatbuffers::voffset_t>(state_->table(table).GetVTable());
    return vtable_bytes <= flatbuffers::FieldIndexToOffset(0);
}

bool Reader::copy(Position at, void* to, std::size_t size, std::size_t alignment) {
    const auto& verifier = state_->verifier;
    if (!state_->check(verifier.VerifyAlignment(at, alignment) && verifier.Verify(at, size), "field", at)) return false;
    std::memcpy(to, state_->bytes.data() + at, size);
    return true;
}

bool Reader::string(Position at, std::string& to) {
    const auto* text = reinterpret_cast<const flatbuffers::String*>(state_->bytes.data() + at);
    if (!state_->check(state_->verifier.VerifyString(text), "string", at) || !spend(text->size())) return false;
    to.assign(text->c_str(), text->size());
    return true;
}

std::optional<Reader::Elements> Reader::vector(Position at, std::size_t size, std::size_t cost) {
    if (!state_->check(state_->verifier.VerifyVectorOrString(state_->bytes.data() + at, size), "vector", at)) return {};
    const auto count = state_->scalar<flatbuffers::uoffset_t>(at);
    if (!spend(count * cost)) return {};
    return Elements{static_cast<Position>(at + sizeof(count)), count};
}

bool Reader::spend(std::size_t bytes) {
    if (bytes > state_->budget_bytes) {
        return state_->fail(
            make_error(Errc::limit_exceeded, "the frame unfolds to over {} times its size", growth_max));
    }
    state_->budget_bytes -= bytes;
    return true;
}

Error Reader::error() const { return state_->error; }

}  // namespace diorama::protocol::flat
