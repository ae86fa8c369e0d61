// One value for each slot, in copy-on-write pages.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "protocol/model/huge_pages.hpp"

namespace diorama::protocol {

/// A node's position in the columns. It is fixed while the node lives, and reused afterwards.
using Slot = std::uint32_t;
inline constexpr Slot root_slot = 0;

inline constexpr std::size_t page_slots = 1024;

/// A page that was never written is not allocated, and reads as default values.
/// A copy shares its pages with the original until either writes, so another thread may read the copy.
template <class T>
class Column {
public:
    Column() = default;
    Column(const Column& other)
        : pages_{other.pages_},
          readable_{other.readable_},
          writable_(other.pages_.size(), nullptr),
          capacity_{other.capacity_} {
        for (auto& page : other.writable_) {
            if (page) page = nullptr;  // Tested first, so that threads can copy one copy at the same time.
        }
    }
    Column(Column&&) noexcept = default;
    Column& operator=(const Column&) = delete;
    Column& operator=(Column&&) noexcept = default;
    ~Column() = default;

    const T& operator[](Slot slot) const { return readable_[slot / page_slots][slot % page_slots]; }

    void prefetch(Slot slot) const { __builtin_prefetch(&(*this)[slot]); }

    T& edit(Slot slot) {
        T* page = writable_[slot / page_slots];
        if (!page) [[unlikely]] {
            page = make_writable(slot / page_slots);
        }
        return page[slot % page_slots];
    }

    /// Returns the value and leaves the default, without allocating a page to do so.
    T take(Slot slot) { return pages_[slot / page_slots] ? std::exchange(edit(slot), T{}) : T{}; }

    [[nodiscard]] std::size_t capacity() const { return capacity_; }

    /// Makes room for at least `slots`. The first page starts small, because most scenes are.
    void reserve(std::size_t slots) {
        if (slots <= capacity_) return;
        const std::size_t old_length = page_length();
        const std::size_t page_count = (slots + page_slots - 1) / page_slots;
        capacity_ = page_count > 1 ? page_count * page_slots : std::max<std::size_t>(16, std::bit_ceil(slots));
        pages_.resize(page_count);
        readable_.resize(page_count, default_page());
        writable_.resize(page_count, nullptr);
        if (pages_[0] && old_length < page_length()) replace_page(0, old_length);
    }

private:
    using Page = std::shared_ptr<T[]>;  // NOLINT(modernize-avoid-c-arrays): its length is known only at run time

    /// From here on, partly used huge pages are a small share of a scene.
    static constexpr std::size_t large_column_pages = 32;

    static const T* default_page() {
        static const std::array<T, page_slots> page{};
        return page.data();
    }

    [[nodiscard]] std::size_t page_length() const { return std::min(capacity_, page_slots); }

    [[gnu::noinline]] T* make_writable(std::size_t index) {
        if (pages_[index].use_count() != 1) return replace_page(index, pages_[index] ? page_length() : 0);
        // use_count() orders nothing. Dropping a reference does, which puts our writes after the last reader's reads.
        Page{pages_[index]}.reset();
        return writable_[index] = pages_[index].get();
    }

    static Page copy_to_small_pages(const T* values, std::size_t kept, std::size_t length) {
        Page page{new T[length]()};
        std::copy_n(values, kept, page.get());
        return page;
    }

    static Page copy_to_huge_page(const T* values) {
        std::unique_ptr<void, void (*)(void*)> block{take_block(page_slots * sizeof(T)), give_back_block};
        std::uninitialized_copy_n(values, page_slots, static_cast<T*>(block.get()));
        return {static_cast<T*>(block.release()), [](T* page) {
                    std::destroy_n(page, page_slots);
                    give_back_block(page);
                }};
    }

    T* replace_page(std::size_t index, std::size_t kept) {
        const bool whole_or_new = kept == page_slots || kept == 0;
        pages_[index] = whole_or_new && pages_.size() >= large_column_pages
                            ? copy_to_huge_page(readable_[index])
                            : copy_to_small_pages(readable_[index], kept, page_length());
        readable_[index] = pages_[index].get();
        return writable_[index] = pages_[index].get();
    }

    std::vector<Page> pages_;
    std::vector<const T*> readable_;
    /// Null for a page that is missing or may be shared.
    mutable std::vector<T*> writable_;
    std::size_t capacity_ = 0;
};

}  // namespace diorama::protocol
