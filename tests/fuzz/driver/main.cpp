// diorama-fuzz: libFuzzer's own program and flags, with four more.
//
//     --target=NAME        Without it, the names are listed.
//     --seed-to=FOLDER     Writes the target's seeds there first.
//     --cpu-seconds=N      Stops after that much processor time. libFuzzer's own limits count the time spent waiting.
//     --go-on-to=FOLDER    A broken invariant does not end the run. The first input to break each is kept there.
#include <fmt/core.h>

#include <csignal>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <set>

#include "tests/fuzz/driver/mutation.hpp"

namespace diorama::fuzz {
namespace {

/// An input that takes longer is not kept, or its offspring would take all the time.
constexpr double kept_input_s = 1;

Target chosen;
double cpu_s_max = 0;
std::string go_on_to;

double cpu_s() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

std::string flag(std::span<char*> arguments, std::string_view prefix) {
    for (const std::string_view argument : arguments) {
        if (argument.starts_with(prefix)) return std::string{argument.substr(prefix.size())};
    }
    return {};
}

Target choose(std::string_view name) {
    for (const Target& target : all_targets()) {
        if (target.name == name) return target;
    }
    if (!name.empty()) fmt::print(stderr, "No target is named {}. These are:\n", name);
    for (const Target& target : all_targets()) fmt::print("{}\n", target.name);
    std::exit(name.empty() ? EXIT_SUCCESS : EXIT_FAILURE);
}

void write_seeds(const std::filesystem::path& folder) {
    std::filesystem::create_directories(folder);
    for (std::size_t number = 0; const Input& seed : chosen.seeds()) {
        std::ofstream{folder / fmt::format("seed-{}", ++number), std::ios::binary} << text_of(seed.file());
    }
}

/// Returns whether the invariants held.
bool run_and_go_on(const Input& input) {
    static std::set<std::string> broken;
    try {
        chosen.run(input);
        return true;
    } catch (const std::exception& error) {
        const std::string_view report = error.what();
        if (broken.emplace(report.substr(0, report.find('\n'))).second) {
            const auto path = fmt::format("{}/{}-broken-{}", go_on_to, chosen.name, broken.size());
            std::ofstream{path, std::ios::binary} << text_of(input.file());
            fmt::print(stderr, "{}: {}\n", path, report);
        }
        return false;
    }
}

std::size_t write_to(std::span<std::uint8_t> out, const Input& input) {
    const Bytes file = input.file();
    const std::size_t size = std::min(file.size(), out.size());
    std::copy_n(file.begin(), size, out.begin());
    return size;
}

}  // namespace

/// Abseil poisons its empty slots, which goes wrong when the harness, with no sanitizer, shares a table's code.
// NOLINTNEXTLINE(bugprone-reserved-identifier): AddressSanitizer looks for this name
extern "C" const char* __asan_default_options() { return "allow_user_poisoning=0:quarantine_size_mb=32"; }

extern "C" int LLVMFuzzerInitialize(const int* count, char*** words) {
    const std::span arguments{*words, static_cast<std::size_t>(*count)};
    chosen = choose(flag(arguments, "--target="));
    if (const auto folder = flag(arguments, "--seed-to="); !folder.empty()) write_seeds(folder);
    cpu_s_max = std::strtod(flag(arguments, "--cpu-seconds=").c_str(), nullptr);
    go_on_to = flag(arguments, "--go-on-to=");
    if (!go_on_to.empty()) std::filesystem::create_directories(go_on_to);
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const double began_s = cpu_s();
    const Input input = Input::parse({data, size});
    if (go_on_to.empty()) {
        chosen.run(input);
    } else if (!run_and_go_on(input)) {
        return -1;
    }
    // libFuzzer takes this signal as a request to print its figures and stop.
    if (cpu_s_max > 0 && began_s > cpu_s_max) std::raise(SIGUSR1);
    return cpu_s() - began_s > kept_input_s ? -1 : 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t size_max,
                                               unsigned seed) {
    Dice dice{seed};
    Input input = Input::parse({data, size});
    mutate(input, chosen.syntax, dice);
    return write_to({data, size_max}, input);
}

extern "C" std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* first, std::size_t first_size,
                                                 const std::uint8_t* second, std::size_t second_size, std::uint8_t* out,
                                                 std::size_t size_max, unsigned seed) {
    Dice dice{seed};
    Input input = Input::parse({first, first_size});
    // libFuzzer would make every other mutation a crossing, which mostly makes inputs longer.
    dice.one_in(6) ? cross(input, Input::parse({second, second_size}), dice) : mutate(input, chosen.syntax, dice);
    return write_to({out, size_max}, input);
}

}  // namespace diorama::fuzz
