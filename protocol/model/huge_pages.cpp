#include "protocol/model/huge_pages.hpp"

#include <sys/mman.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <new>
#include <set>
#include <vector>

namespace diorama::protocol {
namespace {

constexpr std::size_t huge_page_bytes = std::size_t{2} << 20U;

std::size_t whole_small_pages(std::size_t bytes) {
    constexpr std::size_t largest_small_page = std::size_t{64} << 10U;
    return (bytes + largest_small_page - 1) / largest_small_page * largest_small_page;
}

std::size_t offset_in_huge_page(const void* address) {
    return reinterpret_cast<std::uintptr_t>(address) % huge_page_bytes;
}

/// The kernel uses a huge page only for an aligned stretch, so this maps one too many and trims both ends.
std::byte* map_aligned(std::size_t bytes) {
    void* mapped = mmap(nullptr, bytes + huge_page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) throw std::bad_alloc{};
    const std::size_t lead = (huge_page_bytes - offset_in_huge_page(mapped)) % huge_page_bytes;
    std::byte* const start = static_cast<std::byte*>(mapped) + lead;
    if (lead > 0) munmap(mapped, lead);
    munmap(start + bytes, huge_page_bytes - lead);
    madvise(start, bytes, MADV_HUGEPAGE);  // Only a hint: it is no fault if the kernel has none.
    return start;
}

class Slabs {
public:
    void* take(std::size_t bytes) {
        const std::scoped_lock lock{mutex_};
        auto& open = with_room_[bytes];
        if (open.empty()) open.insert(add_slab(bytes));
        // Always the same slab first, so that the others can empty.
        Slab& slab = slabs_.at(*open.begin());
        void* const block = slab.free.back();
        slab.free.pop_back();
        if (slab.free.empty()) open.erase(open.begin());
        return block;
    }

    void give_back(void* block) {
        std::byte* const start = static_cast<std::byte*>(block) - offset_in_huge_page(block);
        const std::scoped_lock lock{mutex_};
        Slab& slab = slabs_.at(start);
        auto& open = with_room_[slab.block_bytes];
        slab.free.push_back(block);
        open.insert(start);
        // The last one with room stays, or a page that comes and goes would map and clear a slab each time.
        if (slab.free.size() < huge_page_bytes / slab.block_bytes || open.size() == 1) return;
        open.erase(start);
        slabs_.erase(start);
        munmap(start, huge_page_bytes);
    }

private:
    struct Slab {
        std::size_t block_bytes = 0;
        std::vector<void*> free;
    };

    std::byte* add_slab(std::size_t block_bytes) {
        std::byte* const start = map_aligned(huge_page_bytes);
        Slab& slab = slabs_[start] = {block_bytes};
        for (std::size_t index = huge_page_bytes / block_bytes; index-- > 0;) {
            slab.free.push_back(start + index * block_bytes);
        }
        return start;
    }

    std::mutex mutex_;
    std::map<std::byte*, Slab> slabs_;
    std::map<std::size_t, std::set<std::byte*>> with_room_;
};

Slabs& slabs() {
    // Never destroyed: a scene in static storage may outlive it otherwise.
    static Slabs& all = *new Slabs;
    return all;
}

}  // namespace

void* take_block(std::size_t bytes) { return slabs().take(bytes); }
void give_back_block(void* block) { slabs().give_back(block); }

void* take_array(std::size_t bytes) {
    return bytes < huge_page_bytes ? ::operator new(bytes) : map_aligned(whole_small_pages(bytes));
}

void give_back_array(void* array, std::size_t bytes) {
    if (bytes < huge_page_bytes) return ::operator delete(array);
    munmap(array, whole_small_pages(bytes));
}

}  // namespace diorama::protocol
