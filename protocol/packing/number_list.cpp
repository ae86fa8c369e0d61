#include "protocol/packing/number_list.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <utility>

#include "protocol/support.hpp"

namespace diorama::protocol {
namespace {

static_assert(std::endian::native == std::endian::little, "Bits are moved in little-endian words");

constexpr unsigned number_bits = 32;
/// How many numbers have each bit length.
using LengthCounts = std::array<std::size_t, number_bits + 1>;

constexpr std::size_t whole_bytes(std::size_t bits) { return (bits + 7) / 8; }
constexpr std::uint64_t low_bits(std::uint64_t bits, unsigned count) {
    return bits & ((std::uint64_t{1} << count) - 1);
}

constexpr unsigned remainder_bits(unsigned number_class, unsigned k) { return k + std::max(number_class, 1U) - 1; }

/// How the numbers of one bit length are written.
struct Spelling {
    std::uint64_t class_code = 0;
    std::uint32_t remainder_mask = 0;
    std::uint8_t class_bits = 0;
    std::uint8_t remainder_bits = 0;
};

Spelling spelling_of(unsigned length, unsigned k) {
    const unsigned number_class = std::max(length, k) - k;
    const unsigned width = remainder_bits(number_class, k);
    return {std::uint64_t{1} << number_class, static_cast<std::uint32_t>(low_bits(UINT32_MAX, width)),
            static_cast<std::uint8_t>(number_class + 1), static_cast<std::uint8_t>(width)};
}

/// How the numbers of one class are read.
struct Reading {
    std::uint32_t leading_one = 0;
    std::uint32_t remainder_mask = 0;
    unsigned remainder_bits = 0;
};

Reading reading_of(unsigned number_class, unsigned k) {
    const unsigned width = remainder_bits(number_class, k);
    return {number_class > 0 ? 1U << width : 0, static_cast<std::uint32_t>(low_bits(UINT32_MAX, width)), width};
}

unsigned best_k(const LengthCounts& counts, std::size_t total) {
    // Raising k by one costs a bit for each number of at most k bits, and saves one for each of over k + 1 bits.
    std::ptrdiff_t cost = 0;
    std::ptrdiff_t least = 0;
    unsigned best = 0;
    std::size_t shorter = 0;
    for (unsigned k = 0; k < number_bits; ++k) {
        shorter += counts[k];
        const std::size_t longer = total - shorter - counts[k + 1];
        cost += static_cast<std::ptrdiff_t>(shorter) - static_cast<std::ptrdiff_t>(longer);
        if (cost < least) {
            least = cost;
            best = k + 1;
        }
    }
    return best;
}

/// Stores a whole word each time, which spares it a branch. So it needs `slack_bytes` past the last bit.
class BitWriter {
public:
    static constexpr std::size_t slack_bytes = sizeof(std::uint64_t);

    explicit BitWriter(std::uint8_t* start) : next_{start} {}

    void put(std::uint64_t bits, unsigned count) {
        pending_ |= bits << pending_bits_;
        pending_bits_ += count;
        std::memcpy(next_, &pending_, sizeof(pending_));
        next_ += pending_bits_ / 8;
        pending_ >>= pending_bits_ / 8 * 8;
        pending_bits_ %= 8;
    }

private:
    std::uint8_t* next_;
    std::uint64_t pending_ = 0;
    unsigned pending_bits_ = 0;
};

/// Bytes past the end read as zeros.
std::uint64_t word_at(std::span<const std::uint8_t> bytes, std::size_t offset) {
    std::uint64_t word = 0;
    if (offset + sizeof(word) <= bytes.size()) [[likely]] {
        std::memcpy(&word, bytes.data() + offset, sizeof(word));
    } else if (offset < bytes.size()) {
        std::memcpy(&word, bytes.data() + offset, bytes.size() - offset);
    }
    return word;
}

/// Gives the count of bits up to the end of each class, which is a one.
Status find_class_ends(std::span<const std::uint8_t> bytes, std::size_t count, std::vector<std::uint32_t>& ends) {
    // With room for a whole word too many, the count is checked only between words.
    ends.resize(count + std::numeric_limits<std::uint64_t>::digits);
    std::size_t found = 0;
    for (std::size_t offset = 0; offset < bytes.size() && found <= count; offset += sizeof(std::uint64_t)) {
        for (std::uint64_t word = word_at(bytes, offset); word != 0; word &= word - 1) {
            ends[found++] = static_cast<std::uint32_t>(offset * 8 + std::countr_zero(word) + 1);
        }
    }
    ends.resize(count);
    if (found > count) return bad_packing("have a list with too many numbers");
    if (found < count) return bad_packing("have a list with too few numbers");
    const std::size_t bits = ends.empty() ? 0 : ends.back();
    if (whole_bytes(bits) != bytes.size()) return bad_packing("have a list with bytes to spare");
    return {};
}

}  // namespace

Error bad_packing(std::string_view problem) { return make_error(Errc::malformed, "the packed rows {}", problem); }

void append_varint(std::uint32_t number, std::vector<std::uint8_t>& out) {
    for (; number >= 0x80; number >>= 7U) out.push_back(static_cast<std::uint8_t>(number | 0x80U));
    out.push_back(static_cast<std::uint8_t>(number));
}

void append_list(std::span<const std::uint32_t> numbers, std::vector<std::uint8_t>& out) {
    std::vector<std::uint8_t> length_store(numbers.size());
    const std::span lengths{length_store};
    LengthCounts counts{};
    for (std::size_t index = 0; index < numbers.size(); ++index) {
        // The added bit spares the processor a branch for zero.
        const auto length = static_cast<std::uint8_t>(std::bit_width(std::uint64_t{numbers[index]} * 2 + 1) - 1);
        lengths[index] = length;
        ++counts[length];
    }
    const unsigned k = best_k(counts, numbers.size());
    std::array<Spelling, number_bits + 1> spellings;
    std::size_t class_bits = 0;
    std::size_t all_remainder_bits = 0;
    for (unsigned length = 0; length <= number_bits; ++length) {
        const Spelling& spelling = spellings[length] = spelling_of(length, k);
        class_bits += counts[length] * spelling.class_bits;
        all_remainder_bits += counts[length] * spelling.remainder_bits;
    }

    out.push_back(static_cast<std::uint8_t>(k));
    append_varint(static_cast<std::uint32_t>(whole_bytes(class_bits)), out);
    const std::size_t classes_at = out.size();
    const std::size_t remainders_at = classes_at + whole_bytes(class_bits);
    const std::size_t end = remainders_at + whole_bytes(all_remainder_bits);
    out.resize(end + BitWriter::slack_bytes);

    BitWriter classes{&out[classes_at]};
    for (const unsigned length : lengths) classes.put(spellings[length].class_code, spellings[length].class_bits);
    BitWriter remainders{&out[remainders_at]};
    for (std::size_t index = 0; index < numbers.size(); ++index) {
        const Spelling& spelling = spellings[lengths[index]];
        remainders.put(numbers[index] & spelling.remainder_mask, spelling.remainder_bits);
    }
    out.resize(end);
}

Result<std::span<const std::uint8_t>> PackedReader::take(std::size_t count) {
    if (count > rest_.size()) return bad_packing("are cut short");
    return std::exchange(rest_, rest_.subspan(count)).first(count);
}

Result<std::uint8_t> PackedReader::byte() {
    DIORAMA_LET(bytes, take(1));
    return bytes.front();
}

Result<std::uint32_t> PackedReader::varint() {
    std::uint64_t number = 0;
    for (unsigned shift = 0; shift < number_bits; shift += 7) {
        DIORAMA_LET(part, byte());
        number |= low_bits(part, 7) << shift;
        if (part < 0x80 && number <= UINT32_MAX) return static_cast<std::uint32_t>(number);
    }
    return bad_packing("have a number of over 32 bits");
}

Status PackedReader::list(std::size_t count, std::vector<std::uint32_t>& numbers) {
    DIORAMA_LET(first_byte, byte());
    const unsigned k = first_byte;
    DIORAMA_LET(class_bytes, varint());
    DIORAMA_LET(classes, take(class_bytes));
    if (count > classes.size() * 8) return bad_packing("have a list with too few numbers");
    DIORAMA_TRY(find_class_ends(classes, count, numbers));

    std::array<Reading, number_bits + 1> readings;
    for (unsigned number_class = 0; k + number_class <= number_bits; ++number_class) {
        readings[number_class] = reading_of(number_class, k);
    }
    // Their length is known only once they are read. Bytes that are missing read as zeros until then.
    const auto remainders = rest_;
    std::size_t bit = 0;
    std::uint32_t start = 0;
    for (std::uint32_t& number : numbers) {
        const std::uint32_t number_class = number - start - 1;
        start = number;
        if (std::size_t{k} + number_class > number_bits) return bad_packing("have a number of over 32 bits");
        const Reading& reading = readings[number_class];
        const auto bits = static_cast<std::uint32_t>(word_at(remainders, bit / 8) >> (bit % 8));
        number = reading.leading_one | (bits & reading.remainder_mask);
        bit += reading.remainder_bits;
    }
    DIORAMA_TRY(take(whole_bytes(bit)));
    return {};
}

}  // namespace diorama::protocol
