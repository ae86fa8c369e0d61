// The function of libFuzzer's that a custom mutator may call.
#pragma once

#include <cstddef>
#include <cstdint>

/// One of its own mutations, which know what the program has compared its input with. Returns the new size.
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t size_max);
