// Memory for large scenes. A random access to a million nodes misses the TLB, unless their columns lie in huge pages.
#pragma once

#include <cstddef>

namespace diorama::protocol {

/// A block of at most 256 KiB, inside a huge page that holds only blocks of that size. Any thread may call these.
void* take_block(std::size_t bytes);
void give_back_block(void* block);

/// For one array of any size, which gets huge pages if it can fill some.
void* take_array(std::size_t bytes);
void give_back_array(void* array, std::size_t bytes);

template <class T>
struct ArrayAllocator {
    using value_type = T;

    ArrayAllocator() = default;
    template <class Other>
    ArrayAllocator(const ArrayAllocator<Other>& /*other*/) {}

    T* allocate(std::size_t count) { return static_cast<T*>(take_array(count * sizeof(T))); }
    void deallocate(T* array, std::size_t count) { give_back_array(array, count * sizeof(T)); }
    bool operator==(const ArrayAllocator&) const = default;
};

}  // namespace diorama::protocol
