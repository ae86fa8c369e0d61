// Changes an input so that most of it stays readable, and the fuzzer gets past the outer checks.
#pragma once

#include "tests/fuzz/driver/dice.hpp"
#include "tests/fuzz/targets/target.hpp"

namespace diorama::fuzz {

void mutate(Input& input, Syntax syntax, Dice& dice);
/// Gives `input` a piece of `other`.
void cross(Input& input, const Input& other, Dice& dice);

}  // namespace diorama::fuzz
