// A database for tests in other languages. It prints the URL, and stops when its stdin ends.
#include <iostream>
#include <limits>

#include "tests/support/postgres.hpp"

int main() try {
    const diorama::testing::Postgres database;
    std::cout << database.url() << '\n' << std::flush;
    std::cin.ignore(std::numeric_limits<std::streamsize>::max());
} catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
